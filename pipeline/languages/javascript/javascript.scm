(field_definition property: (_) @name value: [(arrow_function) (function_expression)]) @function
(field_definition property: (_) @name) @value
(class_heritage (_) @base)
; A mixin hands on the class that it is given, as in `extends Timed(Tagged(Base))`.
((class_heritage (call_expression arguments: (arguments [
  (identifier) @base
  (call_expression arguments: (arguments [(identifier) @base (call_expression arguments: (arguments (identifier) @base))]))
])))
  (#match? @base "^[A-Z].*[a-z]"))

((call_expression
  function: (_
    object: (_ function: (import) arguments: (arguments . (string) @import.module))
    property: (_) @_then)
  arguments: (arguments . (_ parameters: (formal_parameters . [
    (identifier) @import.alias
    (object_pattern [
      (shorthand_property_identifier_pattern) @import.name
      (pair_pattern key: (_) @import.name value: (identifier) @import.alias)
    ])
  ]))))
  (#eq? @_then "then"))
