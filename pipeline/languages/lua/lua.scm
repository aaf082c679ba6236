(comment) @comment
(string_content) @text

(function_declaration
  name: [
    (identifier) @name
    (dot_index_expression table: (_) @owner field: (_) @name)
    (method_index_expression table: (_) @owner method: (_) @name)
  ]) @function
(assignment_statement
  (variable_list . [(identifier) @name (dot_index_expression table: (_) @owner field: (_) @name)])
  (expression_list . (function_definition))) @function
(assignment_statement
  (variable_list . (bracket_index_expression table: (_) @owner field: (string) @name))
  (expression_list . (function_definition))) @function
(field name: [(identifier) (string)] @name value: (function_definition)) @function
(assignment_statement (variable_list (identifier) @name)) @value
(chunk (assignment_statement (variable_list (dot_index_expression table: (_) @owner field: (_) @name))) @value)

((assignment_statement
  (variable_list . (identifier) @import.alias)
  (expression_list . (function_call name: (identifier) @_require arguments: (arguments (string) @import.module))))
  (#eq? @_require "require"))
(chunk (return_statement (expression_list . (identifier) @exported)))

(function_call
  name: [(identifier) @call (dot_index_expression field: (_) @call) (method_index_expression method: (_) @call)])

(function_definition) @scope

; busted's tests, and groups of them.
((function_call name: (identifier) @_runner arguments: (arguments . (string) @title . (function_definition))) @module
  (#any-of? @_runner "describe" "context" "insulate" "expose"))
((function_call name: (identifier) @_runner arguments: (arguments . (string) @title . (function_definition))) @function
  (#any-of? @_runner "it" "test" "spec" "pending"))
