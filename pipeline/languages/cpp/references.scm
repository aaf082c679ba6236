(this) @name
(namespace_identifier) @type_name
(raw_string_literal) @string
[(true) (false)] @boolean
((number_literal) @integer (#match? @integer "^[0-9]+$"))
((number_literal) @float (#match? @float "[.]"))

(qualified_identifier) @path
(field_expression argument: (_) @of field: (template_method name: (_) @property)) @member
((call_expression function: (template_function name: (_) @_cast arguments: (_ . (_) @type))) @cast
  (#match? @_cast "_cast$"))
(new_expression type: (_) @of arguments: (_)? @arguments) @new
(declaration type: (_) @of declarator: (init_declarator value: (argument_list) @arguments)) @new
(compound_statement
  (declaration type: (_) @called declarator: [(identifier) (function_declarator) (init_declarator value: (initializer_list))]))
((template_function name: (_) @_factory arguments: (_ . (_) @called)) (#match? @_factory "^make_(unique|shared)$"))
(field_expression "->" @arrow) @member
(template_type name: (_) @of arguments: (_) @arguments) @generic
(template_function name: (_) @of arguments: (_) @arguments) @generic
(reference_declarator (_) @of) @same

(lambda_expression) @lambda
[(for_range_loop) (catch_clause) (template_declaration)] @block
(type_parameter_declaration (type_identifier) @type_parameter)
(optional_parameter_declaration type: (_) @type declarator: (_) @parameter) @optional
(declaration type: (_) @type declarator: (reference_declarator) @variable)
(reference_declarator [(identifier) (field_identifier)] @variable)
(for_range_loop type: (_) @type declarator: (_) @variable right: (_) @each)
(alias_declaration name: (_) @field type: (_) @value)

(field_declaration
  type: (_) @returns
  declarator: [(function_declarator) (_ (function_declarator))])
(field_initializer (field_identifier) @own_member @written)
(throw_statement (_) @raised)
(catch_clause parameters: (parameter_list (parameter_declaration type: (_) @caught)))
