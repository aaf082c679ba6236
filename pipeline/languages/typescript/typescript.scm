(public_field_definition name: (_) @name value: [(arrow_function) (function_expression)]) @function
(function_signature name: (_) @name) @signature
(class_body (method_signature name: (_) @name) @signature)
(abstract_method_signature name: (_) @name) @signature
(abstract_class_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @interface
(enum_declaration name: (_) @name) @enum
(type_alias_declaration name: (_) @name) @type
(enum_body [name: (_) @value @name (enum_assignment name: (_) @name) @value])
; `namespace A.B` opens both.
(internal_module name: [(identifier) @name (_ object: [(identifier) @name (_ object: [(identifier) @name (_ property: (_) @name)])])]) @module
(internal_module name: (_ object: (_ property: (_) @name))) @module
(internal_module name: (_ property: (_) @name)) @module
; `declare module "x"` is left out: it would hide an import that is called `x`.
(module name: (identifier) @name) @module
(variable_declarator
  value: [
    (as_expression . (object [(pair key: (property_identifier) @name) @entry (shorthand_property_identifier) @entry @name]))
    (satisfies_expression . (object [(pair key: (property_identifier) @name) @entry (shorthand_property_identifier) @entry @name]))
  ])
(public_field_definition name: (_) @name) @value
(interface_body (method_signature name: (_) @name) @signature)
(type_alias_declaration
  value: [
    (object_type (method_signature name: (_) @name) @signature)
    (_ (object_type (method_signature name: (_) @name) @signature))
  ])
(property_signature name: (_) @name) @attribute
(required_parameter [(accessibility_modifier) "readonly"] pattern: (identifier) @name) @attribute
(optional_parameter [(accessibility_modifier) "readonly"] pattern: (identifier) @name) @attribute

(extends_clause value: (_) @base)
; A mixin hands on the class that it is given, as in `extends Timed(Tagged(Base))`.
((extends_clause value: (call_expression arguments: (arguments [
  (identifier) @base
  (call_expression arguments: (arguments [(identifier) @base (call_expression arguments: (arguments (identifier) @base))]))
])))
  (#match? @base "^[A-Z].*[a-z]"))
(implements_clause (_) @base)
(extends_type_clause type: (_) @base)

(import_require_clause (identifier) @import.alias source: (_) @import.module)
(export_statement "=" . (identifier) @exported)
(export_statement value: [(as_expression . (identifier) @exported) (satisfies_expression . (identifier) @exported)])
(export_statement value: (as_expression . (call_expression arguments: (arguments . (identifier) @exported))))
(export_statement "=" . (object (pair key: (property_identifier) @import.alias value: (identifier) @import.name)))
((call_expression
  function: (_
    object: (_ function: (import) arguments: (arguments . (string) @import.module))
    property: (_) @_then)
  arguments: (arguments . (_ parameters: (formal_parameters . (required_parameter pattern: [
    (identifier) @import.alias
    (object_pattern [
      (shorthand_property_identifier_pattern) @import.name
      (pair_pattern key: (_) @import.name value: (identifier) @import.alias)
    ])
  ])))))
  (#eq? @_then "then"))
