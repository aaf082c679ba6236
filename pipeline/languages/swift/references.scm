(function_declaration "->" . (_) @returns)
(control_transfer_statement (throw_keyword) . (_) @raised)
(value_argument_label) @label
(parameter (simple_identifier) @variable . ":")
(lambda_parameter (simple_identifier) @local)
(for_statement item: (pattern bound_identifier: (_) @local))
