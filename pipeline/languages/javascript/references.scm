(formal_parameters [(identifier) (object_pattern) (array_pattern) (assignment_pattern)] @parameter)
(field_definition property: (_) @field value: (_)? @value)
