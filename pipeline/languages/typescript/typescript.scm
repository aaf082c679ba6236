(public_field_definition name: (_) @name value: [(arrow_function) (function_expression)]) @function
(function_signature name: (_) @name) @signature
(class_body (method_signature name: (_) @name) @signature)
(abstract_method_signature name: (_) @name) @signature
(abstract_class_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @interface
(enum_declaration name: (_) @name) @enum
(type_alias_declaration name: (_) @name) @type
(internal_module name: (_) @name) @module
(public_field_definition name: (_) @name) @value
(interface_body (method_signature name: (_) @name) @signature)
(property_signature name: (_) @name) @attribute
(required_parameter [(accessibility_modifier) "readonly"] pattern: (identifier) @name) @attribute

(extends_clause value: (_) @base)
(implements_clause (_) @base)
(extends_type_clause type: (_) @base)
