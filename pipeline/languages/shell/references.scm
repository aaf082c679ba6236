(variable_name) @name
(command_name (word) @name)
(command name: (command_name (word) @of)) @call
(declaration_command "local" [(variable_name) @variable (variable_assignment name: (variable_name) @variable)])
(variable_assignment name: (variable_name) @written)
