(comment) @comment
[(string_content) (heredoc_content)] @text

(method name: (_) @name) @function
(singleton_method name: (_) @name) @function
(class name: (_) @name) @class
(module name: (_) @name) @module
(assignment left: (constant) @name) @value
(assignment left: (instance_variable) @name) @attribute

((call method: (identifier) @_require arguments: (argument_list . (string) @import.all))
  (#any-of? @_require "require" "require_relative"))

(call method: (identifier) @call)
; A bare word on a line of its own is a call, unless it names a variable.
(body_statement (identifier) @call)
(superclass (_) @base)
((call method: (identifier) @_mixin arguments: (argument_list [(constant) (scope_resolution)] @base))
  (#any-of? @_mixin "include" "extend" "prepend"))
((call method: (identifier) @_raise arguments: (argument_list . (_) @raised)) (#eq? @_raise "raise"))
(exceptions) @caught
(hash_key_symbol) @label

[(block) (do_block)] @scope
(assignment left: (identifier) @variable)
(method_parameters [(identifier) @local (_ name: (identifier) @local)])
(block_parameters (identifier) @local)
(left_assignment_list (identifier) @local)
