((annotation [(user_type) @verb (constructor_invocation (user_type) @verb (value_arguments) @arguments)]) @annotation
  (#match? @verb "Mapping$"))
