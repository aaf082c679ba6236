(identifier) @name
(string) @string
(nil) @null

((function_call name: (identifier) @_require arguments: (arguments . (string) @of)) @module (#eq? @_require "require"))
(dot_index_expression table: (_) @of field: (_) @property) @member
(method_index_expression table: (_) @of method: (_) @property) @member
(function_call name: (_) @of arguments: (_) @arguments) @call
(parenthesized_expression (_) @of) @same
(field name: (identifier) @label @field value: (_) @value)

(function_definition) @lambda
[(block) (for_statement)] @block
(parameters (identifier) @parameter)
(variable_declaration (assignment_statement (variable_list . (identifier) @variable) (expression_list . (_) @value)))
(variable_declaration (assignment_statement (variable_list (identifier) @variable)))
(variable_declaration (variable_list (identifier) @variable))
(for_generic_clause (variable_list (identifier) @variable))
(for_numeric_clause name: (_) @variable)
(assignment_statement (variable_list . (identifier) @assigned) (expression_list . (_) @value))
(assignment_statement (variable_list (dot_index_expression) @written))

(return_statement (expression_list . (_) @returned))
