; Inner nodes are often `(_ field: …)`: the field says what they are, and the query compiles in half the time.

; --- ES modules

(import_statement (import_clause (identifier) @import.default) source: (_) @import.module)
(import_statement (import_clause (namespace_import (identifier) @import.alias)) source: (_) @import.module)
(import_statement
  (import_clause (named_imports (import_specifier name: _ @import.name alias: _? @import.alias)))
  source: (_) @import.module)
(import_statement . source: (_) @import.module)
(export_statement
  (export_clause (export_specifier name: _ @import.name alias: _? @import.alias))
  source: (_) @import.module)
(export_statement "*" source: (_) @import.all)
(export_statement (namespace_export (_) @import.alias) source: (_) @import.module)
(export_statement (export_clause (export_specifier name: _ @import.name alias: _ @import.alias)) !source)

; --- Default exports

(export_statement "default" [(identifier) @exported (_ name: (_) @exported) (new_expression constructor: (identifier) @exported)])
(export_statement "default" @name value: [(arrow_function) (function_expression !name) (generator_function !name)]) @function
(export_statement "default" @name value: (class !name)) @class
(export_statement "default" @name value: (call_expression arguments: (arguments . [(arrow_function) (function_expression !name)]))) @function

; A wrapper, as in `memo(Row)` or `connect(props)(Row)`, stands for what it wraps. A factory makes something else.
((export_statement
  value: (_
    function: (_) @_wrapper
    arguments: (arguments . [
      (identifier) @exported
      (function_expression name: (_) @exported)
      (call_expression arguments: (arguments . [
        (identifier) @exported
        (function_expression name: (_) @exported)
        (call_expression arguments: (arguments . (identifier) @exported))
      ]))
    ])))
  (#not-match? @_wrapper "^(\\w+\\.)*(create|make|build|get|use|combine|compose|configure|init|parse|merge)\\w*$"))
(export_statement value: (object (pair key: (property_identifier) @import.alias value: (identifier) @import.name)))
(export_statement value: (object (spread_element) @exported))

; --- require() and import()

((variable_declarator
  name: [
    (identifier) @import.alias
    (object_pattern [
      (shorthand_property_identifier_pattern) @import.name
      (pair_pattern key: (_) @import.name value: (identifier) @import.alias)
      (object_assignment_pattern left: (_) @import.name)
    ])
  ]
  value: [
    (_ function: (identifier) @_load arguments: (arguments . (string) @import.module))
    (await_expression (_ function: (import) @_load arguments: (arguments . (string) @import.module)))
  ])
  (#any-of? @_load "require" "import"))
((variable_declarator
  name: (identifier) @import.alias
  value: (_
    object: [
      (_ function: (identifier) @_load arguments: (arguments . (string) @import.module))
      (parenthesized_expression (await_expression (_ function: (import) @_load arguments: (arguments . (string) @import.module))))
    ]
    property: (_) @import.name))
  (#any-of? @_load "require" "import"))
((assignment_expression
  left: [(identifier) @import.alias (_ property: (_) @import.alias)] @_target
  right: [
    (_ function: (identifier) @_load arguments: (arguments . (string) @import.module))
    (_
      object: (_ function: (identifier) @_load arguments: (arguments . (string) @import.module))
      property: (_) @import.name)
  ])
  (#eq? @_load "require")
  (#match? @_target "^(module\\.)?(exports\\.)?[\\w$]+$"))
((call_expression
  function: (_
    object: (_ function: (import) arguments: (arguments . (string) @import.module))
    property: (_) @_then)
  arguments: (arguments . (_ parameter: (identifier) @import.alias)))
  (#eq? @_then "then"))

; A component that is loaded when it is first shown.
((variable_declarator
  name: (identifier) @import.default
  value: [
    (_ body: (_ function: (import) arguments: (arguments . (string) @import.module)))
    (call_expression arguments: (arguments . [
      (_ body: (_ function: (import) arguments: (arguments . (string) @import.module)))
      (object (pair value: (_ body: (_ function: (import) arguments: (arguments . (string) @import.module)))))
    ]))
  ])
  (#match? @import.default "^[A-Z]"))
((variable_declarator
  name: (identifier) @import.alias
  value: (call_expression arguments: (arguments . (_ body: (_
    function: (_ object: (_ function: (import) arguments: (arguments . (string) @import.module)))
    arguments: (arguments . (_ body: [
      (_ property: (_) @import.name)
      (parenthesized_expression (object . (pair value: (_ property: (_) @import.name))))
    ])))))))
  (#match? @import.alias "^[A-Z]"))

; These bind no name, but the file still depends on the module.
(arrow_function body: (_ function: (import) arguments: (arguments . (string) @import.module)))
((expression_statement (_ function: (identifier) @_load arguments: (arguments . (string) @import.module)))
  (#eq? @_load "require"))
((call_expression function: (_ function: (identifier) @_load arguments: (arguments . (string) @import.module)))
  (#eq? @_load "require"))
((arguments (_ function: (identifier) @_load arguments: (arguments . (string) @import.module)))
  (#eq? @_load "require"))

; --- CommonJS exports

((assignment_expression
  left: (_ property: (_) @exported) @_target
  right: [(arrow_function) (function_expression !name) (class !name) (call_expression) (member_expression)])
  (#eq? @_target "module.exports"))
((assignment_expression
  left: (member_expression) @_target
  right: [
    (identifier) @exported
    (_ name: (_) @exported)
    (new_expression constructor: (identifier) @exported)
    (assignment_expression right: [(identifier) @exported (_ name: (_) @exported)])
    (object (spread_element (identifier)) @exported)
  ])
  (#eq? @_target "module.exports"))
((assignment_expression
  left: (member_expression) @_target
  right: (_
    function: (_) @_wrapper
    arguments: (arguments . [(identifier) @exported (function_expression name: (_) @exported)])))
  (#eq? @_target "module.exports")
  (#not-match? @_wrapper "^(\\w+\\.)*(create|make|build|get|use|combine|compose|configure|init|parse|merge)\\w*$"))
((assignment_expression
  left: (_ property: (_) @name) @_target
  right: (call_expression arguments: (arguments . [(arrow_function) (function_expression !name)]))) @function
  (#eq? @_target "module.exports"))
; `var app = module.exports = {}`
((variable_declarator name: (identifier) @exported value: (assignment_expression left: (_) @_target))
  (#any-of? @_target "module.exports" "exports"))

((assignment_expression left: (_ object: (_) @_target property: (_) @import.alias) right: (identifier) @import.name)
  (#any-of? @_target "module.exports" "exports"))
((program (expression_statement (assignment_expression
  left: (_ object: (_) @_target property: (_) @name)
  right: (_) @_given) @value))
  (#any-of? @_target "module.exports" "exports")
  (#not-match? @_given "^([A-Za-z_$][\\w$]*$|require\\(|void 0|exports\\.[\\w$]+ = )"))

((assignment_expression
  left: (member_expression) @_target
  right: (object (pair key: (property_identifier) @import.alias value: (identifier) @import.name)))
  (#eq? @_target "module.exports"))
((assignment_expression
  left: (member_expression) @_target
  right: (object [
    (spread_element (_ function: (identifier) @_load arguments: (arguments . (string) @import.all)))
    (pair key: (property_identifier) @import.alias value: [
      (_ function: (identifier) @_load arguments: (arguments . (string) @import.module))
      (_
        object: (_ function: (identifier) @_load arguments: (arguments . (string) @import.module))
        property: (_) @import.name)
    ])
  ]))
  (#eq? @_target "module.exports")
  (#eq? @_load "require"))
((assignment_expression
  left: (member_expression) @_target
  right: (object (pair key: (property_identifier) @name value: (_) @_given) @value))
  (#eq? @_target "module.exports")
  ; A constant, or what is computed. Text and nested objects under other keys are settings or translations.
  (#match? @value "^([A-Z][A-Z0-9_]*:|[\\w$]+:\\s*([\\[\\d/]|new |[\\w$]+[.(]))")
  (#not-match? @_given "^(require\\(|[A-Za-z_$][\\w$]*$)"))
((call_expression
  function: (member_expression) @_assign
  arguments: (arguments . (_) @_target [
    (object (pair key: (property_identifier) @import.alias value: (identifier) @import.name))
    (call_expression arguments: (arguments . (string) @import.all .))
  ]))
  (#eq? @_assign "Object.assign")
  (#any-of? @_target "module.exports" "exports"))
; A module that is used where it is loaded, as an argument, a callee or a function's result.
([
  (arguments (call_expression function: (_) @_loader arguments: (arguments . (string) @import.unbound)))
  (call_expression function: (call_expression function: (_) @_loader arguments: (arguments . (string) @import.unbound)))
  (pair value: (call_expression function: (_) @_loader arguments: (arguments . (string) @import.unbound)))
  (arrow_function body: (call_expression function: (_) @_loader arguments: (arguments . (string) @import.unbound)))
  (parenthesized_expression
    (await_expression (call_expression function: (_) @_loader arguments: (arguments . (string) @import.unbound))))
] (#any-of? @_loader "require" "import"))
