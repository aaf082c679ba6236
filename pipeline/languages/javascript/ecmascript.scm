(comment) @comment
[(string_fragment) (regex_pattern)] @text
(decorator) @decorator

(function_declaration name: (_) @name) @function
(generator_function_declaration name: (_) @name) @function
(method_definition name: (_) @name) @function
(class_declaration name: (_) @name) @class

(variable_declarator
  name: (identifier) @name
  value: [(arrow_function) (function_expression) (generator_function)]) @function
(variable_declarator name: (identifier) @name value: (class)) @class
(variable_declarator name: (identifier) @name) @value
((variable_declarator
  name: [
    (object_pattern [
      (shorthand_property_identifier_pattern) @value @name
      (pair_pattern value: (identifier) @value @name)
      (object_assignment_pattern left: (shorthand_property_identifier_pattern) @value @name)
      (rest_pattern (identifier) @value @name)
    ])
    (array_pattern (identifier) @value @name)
  ]
  value: (_) @_from)
  (#not-match? @_from "^(require|await import)\\("))
(pair key: [(property_identifier) (string)] @name value: [(arrow_function) (function_expression) (generator_function)]) @function
(variable_declarator
  value: (object [(pair key: (property_identifier) @name) @entry (shorthand_property_identifier) @entry @name]))
((variable_declarator
  value: (_
    function: (member_expression) @_freeze
    arguments: (arguments (object [(pair key: (property_identifier) @name) @entry (shorthand_property_identifier) @entry @name]))))
  (#eq? @_freeze "Object.freeze"))

(assignment_expression
  left: (_ object: (_) @owner property: (property_identifier) @name)
  right: [(arrow_function) (function_expression !name) (generator_function !name)]) @function
; What `module.exports` is given keeps a name of its own.
((assignment_expression
  left: (_ object: (_) @owner property: (property_identifier) @name)
  right: [(function_expression name: (_)) (generator_function name: (_))]) @function
  (#not-eq? @name "exports"))
(assignment_expression left: (_ object: (_) @owner property: (_) @name) right: (class !name)) @class
(function_expression name: (identifier) @name) @function
(generator_function name: (identifier) @name) @function
(class name: (_) @name) @class
; What a file's own statements add to a prototype.
((program (expression_statement (assignment_expression
  left: (_ object: (_ property: (_) @_prototype) @owner property: (_) @name)) @value))
  (#eq? @_prototype "prototype"))
; What a function adds to one outlives it.
((statement_block (expression_statement (assignment_expression
  left: (_ object: (_ property: (_) @_prototype) @owner property: (_) @name)) @global))
  (#eq? @_prototype "prototype"))
(assignment_expression left: (_ object: (this) property: (_) @name)) @attribute

(call_expression function: [(identifier) @call (member_expression property: (_) @call)])
(new_expression constructor: [(identifier) @call (member_expression property: (_) @call)])

[(arrow_function) (function_expression)] @scope

; Tests, and groups of them.
((call_expression
  function: (_) @_runner
  arguments: (arguments . [(string) (template_string) (identifier) (member_expression)] @title [(arrow_function) (function_expression)])) @module
  (#match? @_runner "^(test\\.)?([fx]?describe|context|suite)($|\\.(only|skip|each|for|concurrent|serial|parallel|sequential|runIf|skipIf)\\b)"))
((call_expression
  function: (_) @_runner
  arguments: (arguments . [(string) (template_string)] @title [(arrow_function) (function_expression) (call_expression)])) @function
  (#match? @_runner "^(Deno\\.|QUnit\\.|t\\.)?([fx]?it|x?test|specify)($|\\.(only|skip|each|for|concurrent|serial|sequential|runIf|skipIf|failing|fails|fixme|ignore)\\b)"))
((call_expression
  function: (member_expression) @_runner
  arguments: (arguments . (object (pair key: (_) @_key value: (string) @title)))) @function
  (#eq? @_runner "Deno.test")
  (#eq? @_key "name"))
