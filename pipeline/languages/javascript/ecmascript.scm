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

(assignment_expression
  left: (member_expression object: (_) @owner property: (property_identifier) @name)
  right: [(arrow_function) (function_expression)]) @function
(pair key: (property_identifier) @name value: [(arrow_function) (function_expression)]) @function
(function_expression name: (identifier) @name) @function
(export_statement "default" @name value: [(arrow_function) (function_expression !name)]) @function
(export_statement "default" @name value: (class)) @class
(assignment_expression left: (member_expression object: (this) property: (_) @name)) @attribute

(import_statement (import_clause (identifier) @import.default) source: (_) @import.module)
(import_statement (import_clause (namespace_import (identifier) @import.alias)) source: (_) @import.module)
(import_statement
  (import_clause (named_imports (import_specifier name: (_) @import.name alias: (_)? @import.alias)))
  source: (_) @import.module)
(export_statement
  (export_clause (export_specifier name: (_) @import.name alias: (_)? @import.alias))
  source: (_) @import.module)
(export_statement "*" source: (_) @import.all)
(export_statement (namespace_export (_) @import.alias) source: (_) @import.module)
((variable_declarator
  name: [
    (identifier) @import.alias
    (object_pattern (shorthand_property_identifier_pattern) @import.name)
    (object_pattern (pair_pattern key: (_) @import.name value: (identifier) @import.alias))
  ]
  value: (call_expression function: (identifier) @_require arguments: (arguments . (string) @import.module)))
  (#eq? @_require "require"))
(export_statement (export_clause (export_specifier name: (_) @import.name alias: (_) @import.alias)) !source)
(export_statement "default" [(identifier) @exported (_ name: (_) @exported)])
((assignment_expression left: (member_expression) @_target right: [(identifier) @exported (_ name: (_) @exported)])
  (#eq? @_target "module.exports"))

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
