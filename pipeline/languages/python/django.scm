(assignment left: [(identifier) (attribute)] @router right: [(list) (tuple) (call) (binary_operator) (attribute) (identifier)] @patterns)
(augmented_assignment left: [(identifier) (attribute)] @router right: (_) @patterns)
((call function: (attribute object: (_) @router attribute: (_) @_add) arguments: (_) @patterns)
  (#any-of? @_add "append" "extend" "insert"))
(return_statement (_) @patterns)
((call function: (attribute object: (_) @router attribute: (_) @verb) arguments: (_) @arguments)
  (#eq? @verb "register"))
((assignment left: (identifier) @router right: (call function: (_) @verb arguments: (_) @arguments))
  (#match? @verb "Nested.*Router$"))
((class_definition
  name: (_) @class
  body: (block
    (decorated_definition
      (decorator (call function: [(identifier) @verb (attribute attribute: (_) @verb)] arguments: (_) @arguments))
      definition: (_ name: (_) @handler))))
  (#eq? @verb "action"))
