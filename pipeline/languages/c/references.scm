(function_definition type: (_) @returns)
(function_declarator declarator: [(identifier) (field_identifier)] @label)
(parameter_declaration type: (_) @declared declarator: [(identifier) @variable (_ (identifier) @variable)])
(declaration
  type: (_) @declared
  declarator: [
    (identifier) @variable
    (pointer_declarator declarator: (identifier) @variable)
    (init_declarator declarator: [(identifier) @variable (_ (identifier) @variable)])
  ])
(field_declaration
  type: (_) @declared
  declarator: [(field_identifier) @variable (pointer_declarator declarator: (field_identifier) @variable)])
