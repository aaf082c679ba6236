[(comment) (block_comment)] @comment
(string) @text
(annotation) @decorator

(function_definition name: (_) @name) @function
(function_declaration name: (_) @name) @signature
(class_definition name: (_) @name) @class
(object_definition name: (_) @name) @class
(trait_definition name: (_) @name) @interface
(enum_definition name: (_) @name) @enum
(type_definition name: (_) @name) @value
(given_definition name: (_) @name) @class
(package_object name: (_) @name) @class
(val_definition pattern: [(identifier) @name (identifiers (identifier) @name) (tuple_pattern (identifier) @name)]) @value
(var_definition pattern: [(identifier) @name (identifiers (identifier) @name) (tuple_pattern (identifier) @name)]) @value
(val_declaration name: (_) @name) @value
(var_declaration name: (_) @name) @value
(simple_enum_case name: (_) @name) @attribute
(full_enum_case name: (_) @name) @attribute
(class_parameter name: (_) @name) @attribute

(package_clause name: (_) @package)
(import_declaration) @import.path

(call_expression
  function: [(identifier) @call (field_expression field: (_) @call) (generic_function function: (identifier) @call)])
(instance_expression [(type_identifier) @call (generic_type type: (type_identifier) @call)])
(extends_clause type: (_) @base)

(lambda_expression) @scope

; The tests of ScalaTest and MUnit, and groups of them.
((call_expression function: (call_expression function: (identifier) @_runner arguments: (arguments . (string) @title)) arguments: (block)) @module
  (#any-of? @_runner "describe" "Feature"))
((call_expression function: (call_expression function: (identifier) @_runner arguments: (arguments . (string) @title)) arguments: (block)) @function
  (#any-of? @_runner "it" "test" "Scenario"))
((infix_expression left: [(string) @title (infix_expression right: (string) @title)] operator: (identifier) @_runner right: (block)) @function
  (#eq? @_runner "in"))
