; A template's tag or handler, as markup.py writes it.
(expression_statement (_ operator: "~" argument: [(identifier) @call (_ property: (_) @call)]))
