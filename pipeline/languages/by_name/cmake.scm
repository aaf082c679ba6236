[(line_comment) (bracket_comment)] @comment
([(quoted_element) (bracket_argument)] @text (#not-match? @text "[$]"))

(function_def (function_command (argument_list . (argument) @name))) @function
(macro_def (macro_command (argument_list . (argument) @name))) @macro
; Options, targets, cached variables and those of its caller outlive the function that makes them.
((normal_command (identifier) @_command (argument_list . (argument) @name)) @global
  (#match? @_command "(?i)^(option|project|add_(library|executable|custom_target))$")
  (#not-match? @name "[${]"))
((normal_command (identifier) @_command (argument_list . (argument) @name)) @global
  (#match? @_command "(?i)^set$")
  (#match? @global "\\s(CACHE\\s|PARENT_SCOPE\\b)")
  (#not-match? @name "[${]"))
((normal_command (identifier) @_command (argument_list . (argument) @name)) @value
  (#match? @_command "(?i)^set$")
  (#not-match? @name "[${]"))

((normal_command (identifier) @_command (argument_list . (argument) @import.all)) (#match? @_command "(?i)^include$"))

(normal_command (identifier) @call)
