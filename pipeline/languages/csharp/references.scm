(method_declaration returns: (_) @returns)
(throw_statement (_) @raised)
(catch_declaration type: (_) @caught)
(variable_declaration type: (_) @declared (variable_declarator name: (_) @variable))
(property_declaration type: (_) @declared name: (_) @variable)
(parameter type: (_) @declared name: (_) @variable)
(foreach_statement type: (_) @declared left: (identifier) @variable)
(implicit_parameter) @local
