(comment) @comment
[(string_literal) (verbatim_string_literal) (raw_string_literal) (string_content)] @text
(attribute) @decorator

(method_declaration name: (_) @name) @function
(constructor_declaration name: (_) @name) @function
(local_function_statement name: (_) @name) @function
(class_declaration name: (_) @name) @class
(record_declaration name: (_) @name) @class
(struct_declaration name: (_) @name) @struct
(interface_declaration name: (_) @name) @interface
(enum_declaration name: (_) @name) @enum
(namespace_declaration name: (_) @name) @module
(property_declaration name: (_) @name) @value
(field_declaration (variable_declaration (variable_declarator name: (_) @name) @value))
(enum_member_declaration name: (_) @name) @attribute
(record_declaration (parameter_list (parameter name: (_) @name) @attribute))
(event_field_declaration (variable_declaration (variable_declarator name: (_) @name) @value))
(event_declaration name: (_) @name) @value
(delegate_declaration name: (_) @name) @type
((indexer_declaration "this" @name) @function (#set! spelling "this[]"))
((destructor_declaration name: (_) @name) @function (#set! spelling "~{}"))
((operator_declaration operator: _ @name) @function (#set! spelling "operator{}"))
((conversion_operator_declaration type: (_) @name) @function (#set! spelling "operator {}"))

(file_scoped_namespace_declaration name: (_) @package)
(using_directive !name [(identifier) (qualified_name)] @import.all)
(using_directive name: (_) @import.alias (qualified_name) @import.path)

(invocation_expression
  function: [
    (identifier) @call
    (generic_name (identifier) @call)
    (member_access_expression name: [(identifier) @call (generic_name (identifier) @call)])
    (member_binding_expression name: [(identifier) @call (generic_name (identifier) @call)])
  ])
(object_creation_expression
  type: [(identifier) @call (generic_name (identifier) @call) (qualified_name name: (identifier) @call)])
(base_list (_) @base)

(lambda_expression) @scope
