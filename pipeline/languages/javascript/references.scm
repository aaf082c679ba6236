(formal_parameters [(identifier) (object_pattern) (array_pattern) (assignment_pattern)] @parameter)
(assignment_expression left: (identifier) @assigned right: (_) @value)
(field_definition property: (_) @field value: (_)? @value)
