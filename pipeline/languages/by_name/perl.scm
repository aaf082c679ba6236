(comment) @comment
[(string_content) (heredoc_content) (data_section)] @text

(package_statement name: (_) @name) @module
(class_statement name: (_) @name) @module
(subroutine_declaration_statement name: (_) @name) @function
(method_declaration_statement name: (_) @name) @function
(assignment_expression
  left: [(glob (varname) @name) (variable_declaration variable: (_ (varname) @name))]
  right: (anonymous_subroutine_expression)) @function
(assignment_expression left: (variable_declaration (_ (varname) @name))) @value
(expression_statement (variable_declaration ["our" "field"] (_ (varname) @name))) @value
((use_statement module: (_) @_pragma (list_expression . [(autoquoted_bareword) @name (string_literal (string_content) @name)])) @value
  (#eq? @_pragma "constant"))
((use_statement module: (_) @_pragma (anonymous_hash_expression (list_expression (autoquoted_bareword) @name @value)))
  (#eq? @_pragma "constant"))
((_ function: (function) @_has . arguments: [(autoquoted_bareword) @name (string_literal (string_content) @name)]) @value
  (#eq? @_has "has"))

((use_statement module: (_) @import.all) (#match? @import.all "^[A-Z]"))
((use_statement
  module: (_) @_pragma
  [(string_literal (string_content) @base) (quoted_word_list (string_content) @base) (list_expression (string_literal (string_content) @base))])
  (#match? @_pragma "^(parent|base|.*::Base)$"))

(function) @call
(method) @call
(expression_statement (bareword) @call)
