((call_expression function: (member_expression object: (_) @router property: (_) @verb) arguments: (_) @arguments)
  (#any-of? @verb "get" "post" "put" "patch" "delete" "head" "options" "all" "use"))
