((_
  (modifiers [(annotation name: (_) @verb arguments: (_) @arguments) (marker_annotation name: (_) @verb)])
  name: (identifier) @handler)
  (#match? @verb "Mapping$"))
