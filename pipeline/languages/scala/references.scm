(identifier) @name
(type_identifier) @type_name
[(string) (interpolated_string_expression)] @string
(integer_literal) @integer
(floating_point_literal) @float
(boolean_literal) @boolean
(null_literal) @null

(field_expression value: (_) @of field: (_) @property) @member
(stable_identifier . (_) @of (_) @property .) @member
(stable_type_identifier . (_) @of (_) @property .) @member
(call_expression function: (_) @of arguments: (arguments) @arguments) @call
(call_expression function: (_) @of arguments: [(block) (case_block)] @trailing) @call
(infix_expression left: (_) @of operator: (identifier) @property right: (_) @trailing) @call
(instance_expression . (_) @of arguments: (_)? @arguments) @new
(generic_function function: (_) @of type_arguments: (_) @arguments) @generic
(generic_type type: (_) @of type_arguments: (_) @arguments) @generic
(parenthesized_expression (_) @of) @same
(arguments (assignment_expression left: (identifier) @label) @named)

(lambda_expression) @lambda
[(block) (indented_block) (for_expression) (case_clause) (extension_definition)] @block
(type_parameters name: (_) @type_parameter)
(function_definition parameters: (parameters (parameter name: (_) @parameter)))
(function_declaration parameters: (parameters (parameter name: (_) @parameter)))
(parameter name: (_) @variable type: (_) @type)
(parameter name: (_) @variable default_value: (_) @optional)
(parameter name: (_) @variable type: (repeated_parameter_type) @rest)
(extension_definition parameters: (parameters (parameter type: (_) @type)) body: (_ name: (_) @field @extended))
(class_definition
  (modifiers "implicit")
  class_parameters: (_ (class_parameter type: (_) @type))
  body: (_ (_ name: (_) @field @extended)))
(class_parameter name: (_) @variable type: (_) @type)
(lambda_expression parameters: (identifier) @parameter)
(binding name: (_) @parameter type: (_)? @type)
(val_definition pattern: (identifier) @variable type: (_)? @type value: (_) @value)
(var_definition pattern: (identifier) @variable type: (_)? @type value: (_) @value)
(enumerator . (identifier) @variable "<-" (_) @each)
(typed_pattern pattern: (identifier) @variable type: (_) @type)
(tuple_pattern (identifier) @variable)
(case_class_pattern pattern: (identifier) @variable)
(type_definition name: (_) @field type: (_) @value)

(function_definition return_type: (_) @returns)
(function_declaration return_type: (_) @returns)
(function_definition body: (_) @returned)
(assignment_expression left: (_) @written)
(throw_expression (_) @raised)
(annotation name: (_) @decorator)
