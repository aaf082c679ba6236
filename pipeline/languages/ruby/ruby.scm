(comment) @comment
[(string_content) (heredoc_content)] @text

(method name: (_) @name) @function
(singleton_method name: (_) @name) @function
(class name: (_) @name) @class
(module name: (_) @name) @module
((assignment left: [(constant) (scope_resolution)] @name right: (call receiver: (_) @_maker method: (_) @_new)) @class
  (#match? @_maker "^(::)?(Struct|Class|Data)$")
  (#any-of? @_new "new" "define"))
(assignment left: [(constant) @name (scope_resolution) @name (global_variable) @name (left_assignment_list (constant) @name)]) @value
(operator_assignment left: (constant) @name) @value
(assignment left: [(instance_variable) @name (class_variable) @name (left_assignment_list (instance_variable) @name)]) @attribute
(operator_assignment left: [(instance_variable) (class_variable)] @name) @attribute

((call method: (identifier) @_require arguments: (argument_list . (string) @import.all))
  (#any-of? @_require "require" "require_relative"))

(call method: (identifier) @call)
; A bare word on a line of its own is a call, unless it names a variable.
(body_statement (identifier) @call)
(superclass (_) @base)
((call method: (identifier) @_mixin arguments: (argument_list [(constant) (scope_resolution)] @base))
  (#any-of? @_mixin "include" "extend" "prepend"))

[(block) (do_block)] @scope

; Tests, and groups of them.
((call method: (identifier) @_runner arguments: (argument_list . [(string) (constant) (scope_resolution) (simple_symbol)] @title) block: (_)) @module
  (#match? @_runner "^[fx]?(describe|context|feature|shared_examples|shared_examples_for|shared_context)$"))
((call !receiver method: (identifier) @_runner arguments: (argument_list . (string) @title) block: (_)) @function
  (#match? @_runner "^[fx]?(it|specify|example|scenario|test|should)$"))
