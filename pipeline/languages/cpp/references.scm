(throw_statement (_) @raised)
(catch_clause parameters: (parameter_list (parameter_declaration type: (_) @caught)))
