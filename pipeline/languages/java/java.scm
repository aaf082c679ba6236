[(line_comment) (block_comment)] @comment
(string_literal) @text
[(annotation) (marker_annotation)] @decorator

(method_declaration name: (_) @name) @function
(constructor_declaration name: (_) @name) @function
(compact_constructor_declaration name: (_) @name) @function
(class_declaration name: (_) @name) @class
(record_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @interface
(annotation_type_declaration name: (_) @name) @interface
(enum_declaration name: (_) @name) @enum
(field_declaration declarator: (variable_declarator name: (_) @name)) @value
(enum_constant name: (_) @name) @attribute
(constant_declaration declarator: (variable_declarator name: (_) @name)) @value
(annotation_type_element_declaration name: (_) @name) @signature
(record_declaration
  parameters: (_ [(formal_parameter name: (_) @name) (spread_parameter (variable_declarator name: (_) @name))] @attribute))

(package_declaration [(identifier) (scoped_identifier)] @package)
(import_declaration (scoped_identifier) @import.path . ";")
(import_declaration [(identifier) (scoped_identifier)] @import.all (asterisk))

(method_invocation name: (_) @call)
(object_creation_expression
  type: [(type_identifier) @call (generic_type (type_identifier) @call) (scoped_type_identifier (_) @call .)])
(superclass (_) @base)
(type_list (_) @base)

(lambda_expression) @scope
