(comment) @comment
(string_content) @text

(binary_operator
  lhs: [(identifier) @name (string (string_content) @name) (extract_operator lhs: (identifier) @owner rhs: (identifier) @name)]
  operator: ["<-" "<<-" "="]
  rhs: (function_definition)) @function
((binary_operator
  lhs: (identifier) @name
  operator: ["<-" "="]
  rhs: (call function: [(identifier) @_maker (namespace_operator rhs: (_) @_maker)])) @class
  (#any-of? @_maker "R6Class" "setRefClass" "setClass" "ggproto" "new_class"))
((program (call function: (identifier) @_maker arguments: (arguments . (argument value: (string (string_content) @name)))) @class)
  (#any-of? @_maker "setClass" "setRefClass" "setClassUnion"))
((call function: (identifier) @_maker arguments: (arguments . (argument value: (string (string_content) @name)))) @function
  (#any-of? @_maker "setGeneric" "setMethod" "setReplaceMethod"))
(argument name: (_) @name value: (function_definition)) @function
((call function: (identifier) @_test arguments: (arguments . (argument value: (string) @title))) @function (#eq? @_test "test_that"))
((argument name: (identifier) @_part value: (call arguments: (arguments (argument name: (_) @name) @attribute)))
  (#any-of? @_part "public" "private" "fields" "slots" "representation"))
(binary_operator lhs: [(identifier) @name (string (string_content) @name)] operator: ["<-" "<<-" "="]) @value

((call function: (identifier) @_source arguments: (arguments . (argument value: (string) @import.all))) (#eq? @_source "source"))

(call function: [(identifier) @call (namespace_operator rhs: (_) @call) (extract_operator rhs: (identifier) @call)])
((argument name: (identifier) @_key value: [(identifier) @base (string (string_content) @base)]) (#any-of? @_key "inherit" "contains"))
