[(simple_identifier) (self_expression) (super_expression)] @name
(type_identifier) @type_name
(line_string_literal) @string
(integer_literal) @integer
(real_literal) @float
(boolean_literal) @boolean
"nil" @null
(array_literal) @list

(navigation_expression target: (_) @of suffix: (navigation_suffix suffix: (simple_identifier) @property)) @member
(prefix_expression "." target: (simple_identifier) @property) @member
(call_expression . (_) @of (call_suffix (value_arguments "[")) ) @index
(call_expression . (_) @of (call_suffix (value_arguments)? @arguments (lambda_literal)? @trailing)) @call
(constructor_expression constructed_type: (_) @of) @new
(as_expression expr: (_) @of (_) @type .) @cast
(try_expression expr: (_) @of) @same
(await_expression expr: (_) @of) @same
(postfix_expression target: (_) @of) @same
(directly_assignable_expression (_) @of) @same
(value_argument value: (_) @of) @same
(value_argument_label (simple_identifier) @label)
(value_argument (value_argument_label (simple_identifier) @label)) @labelled
(parameter external_name: (_) @label . (simple_identifier) @parameter)

(user_type) @path
(user_type (type_arguments) @step @type_arguments)
(type_annotation (_) @of) @same
(optional_type wrapped: (_) @of) @same
(array_type (_) @of) @sequence
(dictionary_type . (_) @or (_) @of .) @mapping

(lambda_literal) @lambda
[(for_statement) (if_statement) (catch_block) (switch_entry)] @block
(type_parameter . (type_identifier) @type_parameter (user_type)? @type)
(parameter (simple_identifier) @parameter . ":" (_) @type .)
(_ (parameter (simple_identifier) @parameter . ":") . "=" @optional)
(parameter (simple_identifier) @parameter . ":" "..." @rest)
(lambda_parameter (simple_identifier) @parameter)
(property_declaration name: (pattern bound_identifier: (_) @variable) (type_annotation)? @type value: (_)? @value)
(for_statement item: (pattern bound_identifier: (_) @variable) collection: (_) @each)
(_ bound_identifier: (_) @variable . "=" . (_) @value)
(pattern bound_identifier: (_) @variable)
(typealias_declaration (type_identifier) @field "=" (_) @value)

(function_declaration "->" . (_) @returns)
(assignment target: (_) @written)
(control_transfer_statement (throw_keyword) . (_) @raised)
(attribute . (_) @decorator)
