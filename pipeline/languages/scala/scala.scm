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
(val_definition pattern: (identifier) @name) @value
(var_definition pattern: (identifier) @name) @value
(class_parameter name: (_) @name) @attribute

(package_clause name: (_) @package)
(import_declaration) @import.path

(call_expression
  function: [(identifier) @call (field_expression field: (_) @call) (generic_function function: (identifier) @call)])
(instance_expression [(type_identifier) @call (generic_type type: (type_identifier) @call)])
(extends_clause type: (_) @base)

(lambda_expression) @scope
