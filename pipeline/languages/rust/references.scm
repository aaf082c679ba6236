[(identifier) (self) (crate) (super) (shorthand_field_identifier)] @name
(type_identifier) @type_name
[(string_literal) (raw_string_literal)] @string
(primitive_type) @builtin
(array_expression) @list
[(tuple_expression) (tuple_type) (tuple_pattern)] @tuple
((tuple_struct_pattern type: (identifier) @_wrapper "(" . (_) @of) @await (#any-of? @_wrapper "Some" "Ok"))

(field_expression value: (_) @of field: (field_identifier) @property) @member
(scoped_identifier path: (_) @of name: (_) @property) @member
(scoped_type_identifier path: (_) @of name: (_) @property) @member
(token_tree (identifier) @unparsed)
(call_expression function: (_) @of arguments: (_) @arguments) @call
(macro_invocation macro: (_) @of) @call
(generic_function function: (_) @of type_arguments: (_) @arguments) @generic
(struct_expression name: (_) @type body: (_) @of) @cast
(field_initializer_list) @record
(field_initializer field: (_) @key value: (_) @value) @pair
(shorthand_field_initializer (identifier) @key @value) @pair
(struct_pattern type: (_) @of (field_pattern name: (field_identifier) @property) @member)
(index_expression . (_) @of) @index
(try_expression (_) @of) @await
(await_expression (_) @of) @same
(type_cast_expression value: (_) @of type: (_) @type) @cast
(reference_expression value: (_) @of) @same
(unary_expression "*" (_) @of) @same
(parenthesized_expression (_) @of) @same
(reference_pattern (_) @of .) @same
(mut_pattern (_) @of .) @same

(generic_type type: (_) @of type_arguments: (_) @arguments) @generic
(reference_type type: (_) @of) @same
(pointer_type type: (_) @of) @same
(dynamic_type trait: (_) @of) @same
(abstract_type trait: (_) @of) @same
(bracketed_type (qualified_type alias: (_) @of)) @same
(array_type element: (_) @of) @sequence

(closure_expression) @lambda
[(block) (for_expression) (if_expression) (while_expression) (match_arm)] @block
(type_parameter name: (_) @type_parameter bounds: (trait_bounds . (_) @type)?)
(parameter pattern: (_) @parameter type: (_) @type)
(closure_parameters [(identifier) (tuple_pattern) (reference_pattern)] @parameter)
(let_declaration pattern: (_) @variable type: (_)? @type value: (_)? @value)
(let_condition pattern: (_) @variable value: (_) @value)
(for_expression pattern: (_) @variable value: (_) @each)
(match_expression value: (_) @value body: (_ (match_arm pattern: (match_pattern . (tuple_struct_pattern) @variable))))
; In a pattern, a capital names a variant or a constant.
([
  (tuple_pattern (identifier) @variable)
  (tuple_struct_pattern "(" (identifier) @variable)
  (slice_pattern (identifier) @variable)
  (reference_pattern (identifier) @variable)
  (ref_pattern (identifier) @variable)
  (mut_pattern (identifier) @variable)
  (match_pattern . (identifier) @variable)
  (field_pattern pattern: (identifier) @variable)
] (#match? @variable "^[a-z_]"))
(struct_pattern type: (_) @of (field_pattern name: (shorthand_field_identifier) @property @member))
(field_pattern name: (shorthand_field_identifier) @variable @value)
(field_declaration name: (_) @field type: (_) @type)
(const_item name: (_) @field type: (_) @type)
(static_item name: (_) @field type: (_) @type)
(type_item name: (_) @field type: (_) @value)

(function_item return_type: (_) @returns)
(function_signature_item return_type: (_) @returns)
(closure_expression body: (_) @returned)
(assignment_expression left: (_) @written)
(compound_assignment_expr left: (_) @written)
(attribute . (_) @decorator)
