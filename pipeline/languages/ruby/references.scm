((call method: (identifier) @_raise arguments: (argument_list . (_) @raised)) (#eq? @_raise "raise"))
(exceptions) @caught
(hash_key_symbol) @label
(assignment left: (identifier) @variable)
(method_parameters [(identifier) @local (_ name: (identifier) @local)])
(block_parameters (identifier) @local)
(left_assignment_list (identifier) @local)
