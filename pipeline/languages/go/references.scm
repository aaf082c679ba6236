[(identifier) (package_identifier)] @name
(type_identifier) @type_name
[(interpreted_string_literal) (raw_string_literal)] @string
(nil) @null
(expression_list) @tuple
(package_clause (_) @label)

((call_expression function: (identifier) @_allocator arguments: (argument_list . (_) @type)) @cast
  (#any-of? @_allocator "make" "new"))
((call_expression function: (identifier) @_append arguments: (argument_list . (_) @of)) @same (#eq? @_append "append"))
(selector_expression operand: (_) @of field: (_) @property) @member
(qualified_type package: (_) @of name: (_) @property) @member
(call_expression function: (_) @of arguments: (_) @arguments) @call
; `F[int](2)` parses as a conversion.
(type_conversion_expression type: (generic_type) @of) @call
(type_conversion_expression type: (_) @type) @cast
(type_assertion_expression type: (_) @type) @cast
(composite_literal type: (_) @type body: (_) @of) @cast
(literal_value) @record
(keyed_element . (literal_element (identifier) @key) . (literal_element) @value) @pair
(keyed_element (literal_element (literal_value)) @of .) @same
(literal_element (_) @of) @same
(index_expression operand: (_) @of) @index @arguments
(unary_expression "<-" operand: (_) @of) @index
(unary_expression ["&" "*"] operand: (_) @of) @same
(slice_expression operand: (_) @of) @same
(parenthesized_expression (_) @of) @same
(variadic_argument) @spread

(pointer_type (_) @of) @same
(parenthesized_type (_) @of) @same
(type_elem . (_) @of .) @same
(type_constraint . (_) @of .) @same
(generic_type type: (_) @of type_arguments: (_) @arguments) @generic
(_ element: (_) @of) @sequence
(channel_type value: (_) @of) @sequence
(map_type key: (_) @or value: (_) @of) @mapping
(_ result: (parameter_list) @tuple)
(_ result: (parameter_list (parameter_declaration type: (_) @of) @same))
(_ result: (_) @returns)

[(func_literal) (function_type)] @lambda
[
  (block) (if_statement) (for_statement) (expression_switch_statement) (type_switch_statement)
  (expression_case) (type_case) (default_case) (communication_case)
] @block
(type_parameter_declaration name: (_) @type_parameter type: (_) @type)
(parameter_declaration name: (_) @variable type: (_) @type)
(_ parameters: (parameter_list (parameter_declaration name: (_) @parameter)))
(_ parameters: (parameter_list (parameter_declaration !name type: (_) @type) @parameter))
(variadic_parameter_declaration name: (_) @parameter type: (_) @type) @rest
(variadic_parameter_declaration !name type: (_) @type) @parameter @rest
(var_spec name: (identifier) @variable type: (_) @type)
(var_spec . name: (identifier) @variable . value: (expression_list . (_) @value))
(var_spec name: (identifier) @variable)
(const_spec name: (identifier) @variable type: (_)? @type)
(short_var_declaration left: (_) @variable right: (_) @value)
(short_var_declaration left: (expression_list (identifier) @variable))
(receive_statement left: (expression_list . (identifier) @variable) ":=" right: (_) @value)
(range_clause left: (expression_list . (identifier) @variable) ":=" right: (_) @keys)
(range_clause left: (expression_list "," . (identifier) @variable) ":=" right: (_) @elements)
(type_switch_statement alias: (expression_list (identifier) @variable) value: (_) @value)
(type_switch_statement alias: (expression_list (identifier) @narrowed) (type_case "case" . type: (_) @type . ":") @in)
(field_declaration name: (_) @field type: (_) @type)
(type_spec name: (_) @field type: (_) @type)
(type_alias name: (_) @field type: (_) @type)
(interface_type (type_elem . (_) @base .))

(assignment_statement left: (_) @written)
(inc_statement (_) @written)
(dec_statement (_) @written)
