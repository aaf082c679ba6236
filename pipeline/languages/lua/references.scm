(parameters (identifier) @local)
