[(identifier) (this) (super)] @name
(type_identifier) @type_name
(string_literal) @string
(character_literal) @character
[(decimal_integer_literal) (hex_integer_literal) (octal_integer_literal) (binary_integer_literal)] @integer
([(decimal_integer_literal) (hex_integer_literal)] @long (#match? @long "[lL]$"))
[(decimal_floating_point_literal) (hex_floating_point_literal)] @float
((decimal_floating_point_literal) @single (#match? @single "[fF]$"))
[(true) (false) (instanceof_expression)] @boolean
(binary_expression operator: ["==" "!=" "<" ">" "<=" ">=" "&&" "||"]) @boolean
(null_literal) @null
[(integral_type) (floating_point_type) (boolean_type) (void_type)] @builtin
(class_literal "class" @word) @builtin

(field_access object: (_) @of field: (this)) @same
(field_access object: (_) @of field: (_) @property) @member
(scoped_identifier scope: (_) @of name: (_) @property) @member
(scoped_type_identifier . (_) @of (type_identifier) @property .) @member
(method_invocation object: (_)? @of name: (_) @property arguments: (_) @arguments) @call
(method_reference . (_) @of "::" (identifier) @property) @member @called
(method_reference . (_) @called "::" "new")
(object_creation_expression type: (_) @of arguments: (_) @arguments) @new
(array_creation_expression type: (_) @of) @sequence
(array_access array: (_) @of) @index
(cast_expression type: (_) @type value: (_) @of) @cast
(parenthesized_expression (_) @of) @same
(assignment_expression left: (_) @of) @same
(unary_expression operand: (_) @of) @same
(update_expression (_) @of) @same
(ternary_expression consequence: (_) @of alternative: (_) @or) @either
(binary_expression left: (_) @of operator: ["+" "-" "*" "/" "%" "&" "|" "^"] right: (_) @or) @sum

(generic_type . (_) @of (type_arguments) @arguments) @generic
(array_type element: (_) @of) @sequence
(annotated_type (_) @of .) @same
(wildcard (_) @of .) @same
(catch_type . (_) @of .) @same

(lambda_expression) @lambda
[
  (block) (for_statement) (enhanced_for_statement) (catch_clause) (try_with_resources_statement) (switch_block)
] @block
(object_creation_expression type: (_) @type (class_body) @block)
(enum_constant body: (_) @block)
(type_parameter (type_identifier) @type_parameter (type_bound . (_) @type)?)
(method_declaration parameters: (_ (formal_parameter type: (_) @type name: (_) @parameter)))
(constructor_declaration parameters: (_ (formal_parameter type: (_) @type name: (_) @parameter)))
(lambda_expression parameters: (_ (formal_parameter type: (_) @type name: (_) @parameter)))
(record_declaration parameters: (_ (formal_parameter type: (_) @type name: (_) @variable)))
(spread_parameter (_) @type . "..." (variable_declarator name: (_) @parameter)) @rest
(lambda_expression parameters: [(identifier) @parameter (inferred_parameters (identifier) @parameter)])
(_ type: (_) @type declarator: (variable_declarator name: (_) @variable !dimensions value: (_)? @value))
(variable_declarator name: (_) @variable dimensions: (_))
(enhanced_for_statement type: (_) @type name: (_) @variable value: (_) @each)
(resource type: (_) @type name: (_) @variable value: (_) @value)
(catch_formal_parameter (catch_type) @type name: (_) @variable)
(instanceof_expression right: (_) @type name: (_) @variable)
(type_pattern . (_) @type (identifier) @variable)
(record_pattern_component . (_) @type (identifier) @variable)

(method_declaration type: (_) @returns)
(return_statement . (_) @returned)
(lambda_expression body: (expression) @returned)
(switch_expression condition: (_) @of body: (_ (_ (switch_label (identifier) @case))))
(assignment_expression left: (_) @written right: (_) @value)
(update_expression (_) @written)
(throw_statement (_) @raised)
(catch_type (_) @caught)
(annotation name: (_) @decorator)
(marker_annotation name: (_) @decorator)
(explicit_constructor_invocation constructor: (_) @of arguments: (_) @arguments) @call
(annotation name: (_) @of arguments: (_ (element_value_pair key: (_) @property @member)))
