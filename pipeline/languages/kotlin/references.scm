[(simple_identifier) (interpolated_identifier) (this_expression) (super_expression)] @name
(type_identifier) @type_name
(string_literal) @string
(character_literal) @character
(integer_literal) @integer
(long_literal) @long
(real_literal) @float
((real_literal) @single (#match? @single "[fF]$"))
(boolean_literal) @boolean
(null_literal) @null

(navigation_expression . (_) @of (navigation_suffix (simple_identifier) @property)) @member
(directly_assignable_expression . (_) @of . (navigation_suffix (simple_identifier) @property) .) @member
(directly_assignable_expression . (_) @of .) @same
(navigation_suffix (simple_identifier) @label)
(callable_reference (type_identifier) @of (simple_identifier) @property) @member @called
(callable_reference . (simple_identifier) @called)
(call_expression . (_) @of (call_suffix (value_arguments)? @arguments (annotated_lambda)? @trailing)) @call
(infix_expression . (_) @of . (simple_identifier) @property . (_) @trailing) @call
(constructor_delegation_call ["this" "super"] @name @of (value_arguments) @arguments) @call
(constructor_invocation (user_type) @of (value_arguments) @arguments) @new
(indexing_expression . (_) @of) @index
(as_expression . (_) @of (_) @type .) @cast
(parenthesized_expression (_) @of) @same
(postfix_expression . (_) @of) @same
(elvis_expression . (_) @of (_) @or .) @either
(annotated_lambda (lambda_literal) @of) @same
(value_argument (_) @of .) @same
(value_argument . (simple_identifier) @label . "=") @named
(value_argument (spread_expression)) @spread

(user_type) @path
(user_type (type_arguments) @step @type_arguments)
(nullable_type (_) @of) @same
(type_projection (_) @of .) @same

[(lambda_literal) (anonymous_function) (function_type)] @lambda
[(control_structure_body) (for_statement) (catch_block) (when_entry)] @block
(object_literal (delegation_specifier [(user_type) (constructor_invocation)] @type) (class_body) @block)
; In these lambdas, `this` is another object.
((call_expression
  (navigation_expression . (_) @type (navigation_suffix (simple_identifier) @_function))
  (call_suffix (annotated_lambda) @block))
  (#any-of? @_function "apply" "run"))
((call_expression
  . (simple_identifier) @_function
  (call_suffix (value_arguments (value_argument) @type) (annotated_lambda) @block))
  (#eq? @_function "with"))
(type_parameter . (type_identifier) @type_parameter (user_type)? @type)
(parameter (simple_identifier) @parameter (_) @type .)
(function_value_parameters (parameter (simple_identifier) @parameter) . "=" @optional)
((function_value_parameters (parameter_modifiers) @rest . (parameter (simple_identifier) @parameter))
  (#eq? @rest "vararg"))
(class_parameter (simple_identifier) @variable . (_) @type)
(function_type_parameters (user_type) @parameter @type)
(lambda_parameters (variable_declaration . (simple_identifier) @parameter))
(variable_declaration . (simple_identifier) @variable (_)? @type)
(property_declaration (variable_declaration . (simple_identifier) @variable) "=" . (_) @value)
(for_statement (variable_declaration . (simple_identifier) @variable) . (_) @each)
(catch_block . (simple_identifier) @variable . (_) @type @caught)
(type_alias (type_identifier) @field "=" (_) @value)

(function_declaration (function_value_parameters) . [(user_type) (nullable_type)] @returns)
(function_body "=" (_) @returned)
(assignment . (_) @written)
(jump_expression "throw" (_) @raised)
(annotation (_) @decorator)
