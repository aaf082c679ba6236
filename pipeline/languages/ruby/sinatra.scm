((call !receiver method: (identifier) @verb arguments: (_) @arguments block: (_) @block)
  (#any-of? @verb "get" "post" "put" "patch" "delete" "head" "options" "namespace"))
