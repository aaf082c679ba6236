(comment) @comment
(string) @text

(function_definition name: (_) @name) @function
(macro_definition name: (_) @name) @macro
(special_form ["defvar" "defconst"] . (symbol) @name) @value
((list . (symbol) @_form . [(symbol) @name (quote (symbol) @name)]) @value
  (#match? @_form "^def(custom|face|group|theme|var-local|var-keymap|varalias|alias|ine-error|ine-obsolete-.*)$"))
((list . (symbol) @_form . [(symbol) @name (list . (symbol) @name)]) @struct (#any-of? @_form "cl-defstruct" "defstruct" "defclass"))
; Packages name their own defining forms alike: cl-defun, define-minor-mode, ert-deftest.
((list . (symbol) @_form . (symbol) @name) @function (#match? @_form "(^|-)def(?!ault|er|ine-key$|ine-abbrev$|inition)[a-z]"))

((list . (symbol) @_form . (quote (symbol) @import.all)) (#eq? @_form "require"))

(list . (symbol) @call)
(quote "#'" (symbol) @call)
