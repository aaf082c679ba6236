(comment) @comment
[(string_content) (raw_string)] @text

(function_definition name: (_) @name) @function
(variable_assignment name: (variable_name) @name) @value

((command name: (command_name) @_source . argument: (_) @import.all) (#any-of? @_source "source" "."))

(command name: (command_name (word) @call))
