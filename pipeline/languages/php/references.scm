[(variable_name) (relative_scope)] @name
(function_call_expression function: (name) @name)
(argument (name) @name)
(namespace_name (name) @type_name)
(qualified_name (name) @type_name)
(named_type (name) @type_name)
(object_creation_expression (name) @type_name)
(base_clause (name) @type_name)
(class_interface_clause (name) @type_name)
(use_declaration (name) @type_name)
(attribute (name) @type_name)
(_ scope: (name) @type_name)
(class_constant_access_expression . (name) @type_name)
(binary_expression "instanceof" right: (name) @type_name)
[(string) (encapsed_string)] @string
(null) @null
(primitive_type) @builtin

[(qualified_name) (namespace_name)] @path
(member_access_expression object: (_) @of name: (name) @property) @member
(nullsafe_member_access_expression object: (_) @of name: (name) @property) @member
(scoped_property_access_expression scope: (_) @of name: (variable_name (name) @property)) @member
(class_constant_access_expression . (_) @of (name) @property .) @member
(function_call_expression function: (_) @of arguments: (_) @arguments) @call
(member_call_expression object: (_) @of name: (name) @property arguments: (_) @arguments) @call
(nullsafe_member_call_expression object: (_) @of name: (name) @property arguments: (_) @arguments) @call
(scoped_call_expression scope: (_) @of name: (name) @property arguments: (_) @arguments) @call
(object_creation_expression . (_) @of) @new
(parenthesized_expression (_) @of) @same
(argument (_) @of .) @same
(argument name: (_) @label)
(named_type (_) @of) @same
(optional_type (_) @of) @same
(union_type . (_) @of . (_) @or .) @either
(type_list . (_) @of .) @same

[(anonymous_function) (arrow_function)] @lambda
(anonymous_class [(base_clause . (_) @type) (class_interface_clause . (_) @type)] body: (_) @block)
(simple_parameter type: (_)? @type name: (_) @parameter)
(variadic_parameter name: (_) @variable)
(property_promotion_parameter type: (_)? @type name: (variable_name (name) @field) @parameter)
(property_declaration type: (_) @type (property_element name: (variable_name (name) @field)))
(assignment_expression left: (variable_name) @variable right: (_) @value)
(foreach_statement "as" [(variable_name) @variable (pair (variable_name) @variable)])
(catch_clause type: (_) @type name: (_) @variable)

(_ return_type: (_) @returns)
(return_statement (_) @returned)
(assignment_expression left: (_) @written)
(throw_expression (_) @raised)
(catch_clause type: (type_list (_) @caught))
(attribute . (_) @decorator)
