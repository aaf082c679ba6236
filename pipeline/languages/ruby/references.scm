[(identifier) (constant) (self)] @name
(instance_variable) @own_member
(string) @string
(nil) @null
(array) @list
(hash) @builtin

((call receiver: (_) @of method: (identifier) @label) @new (#eq? @label "new"))
(call receiver: (_)? @of method: (_) @property) @call
(scope_resolution scope: (_) @of name: (_) @property) @member
(scope_resolution !scope name: (_) @of) @same
(element_reference object: (_) @of) @index
(parenthesized_statements (_) @of .) @same
(pair key: (hash_key_symbol) @label value: (_))
(pair key: (hash_key_symbol) @name !value)

[(block) (do_block)] @lambda
(method_parameters [(identifier) @parameter (_ name: (identifier) @parameter)])
(block_parameters [(identifier) @parameter (_ name: (identifier) @parameter)])
(lambda_parameters (identifier) @variable)
(assignment left: (identifier) @variable right: (_) @value)
(operator_assignment left: (identifier) @variable right: (_) @value)
(assignment left: [(instance_variable) (constant)] @field right: (_) @value)
(left_assignment_list (identifier) @variable)
(exception_variable (identifier) @variable)
(for pattern: (identifier) @variable)
(alias name: (_) @field alias: (_) @value)

(method body: (body_statement (_) @returned .))
(singleton_method body: (body_statement (_) @returned .))
(return (argument_list . (_) @returned))
(assignment left: (call method: (_) @setter))
(assignment left: (instance_variable) @written)
(operator_assignment left: (instance_variable) @written)
((call method: (identifier) @_raise arguments: (argument_list . (_) @raised)) (#eq? @_raise "raise"))
(exceptions (_) @caught)
