(type_identifier) @type_name
(this_type) @name
(predefined_type) @builtin
(literal_type (_) @of) @same
(nested_type_identifier module: (_) @of name: (_) @property) @member
(nested_identifier object: (_) @of property: (_) @property) @member
(generic_type name: (_) @of type_arguments: (_) @arguments) @generic
(array_type (_) @of) @sequence
(tuple_type) @tuple
(union_type . (_) @of (_) @or .) @either
(union_type . (_) @of .) @same
(intersection_type . (_) @of (_) @or .) @both
(type_annotation (_) @of) @same
(parenthesized_type (_) @of) @same
(readonly_type (_) @of) @same
(type_query (_) @of) @same
(object_type (index_signature type: (_) @of)) @mapping
(non_null_expression (_) @of) @same
(as_expression . (_) @of "const") @same
(as_expression . (_) @of (_) @type .) @cast
(satisfies_expression . (_) @of (_) @type .) @cast
(new_expression type_arguments: (_) @type_arguments) @new
(call_expression type_arguments: (_) @type_arguments) @call
(extends_clause value: (_) @base . type_arguments: (_) @type_arguments)

[(function_type) (constructor_type) (call_signature) (construct_signature)] @lambda
(object_type (method_signature) @lambda)
[(index_signature) (conditional_type)] @block
(type_parameter name: (_) @type_parameter constraint: (constraint (_) @type)?)
(infer_type . (type_identifier) @type_parameter)
(mapped_type_clause name: (_) @type_parameter)
(index_signature name: (_) @variable)
(required_parameter pattern: [(identifier) (object_pattern) (array_pattern)] @parameter type: (_)? @type !value)
(required_parameter pattern: (_) @parameter type: (_)? @type value: (_)) @optional
(required_parameter pattern: (rest_pattern (_) @parameter) type: (_)? @type) @rest
(optional_parameter pattern: (_) @parameter type: (_)? @type) @optional
(variable_declarator name: (_) @variable type: (_) @type)
(public_field_definition name: (_) @field type: (_)? @type value: (_)? @value)
(property_signature name: (_) @field type: (_)? @type)
(type_alias_declaration name: (_) @field value: (_) @type)
(method_signature "get" name: (_) @getter)
(_ return_type: (_) @returns)
