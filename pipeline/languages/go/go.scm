(comment) @comment
[(interpreted_string_literal) (raw_string_literal)] @text

(function_declaration name: (_) @name) @function
(method_declaration
  receiver: (parameter_list
    (parameter_declaration
      type: [
        (type_identifier) @owner
        (pointer_type (type_identifier) @owner)
        (generic_type type: (type_identifier) @owner)
        (pointer_type (generic_type type: (type_identifier) @owner))
      ]))
  name: (_) @name) @function
(type_spec name: (_) @name type: (struct_type)) @struct
(type_spec name: (_) @name type: (interface_type)) @interface
(type_spec name: (_) @name) @type
(type_alias name: (_) @name) @type
(const_spec (identifier) @name) @value
(var_spec name: (identifier) @name) @value
(method_elem name: (_) @name) @signature
(field_declaration name: (_) @name) @attribute

(import_spec !name path: (_) @import.module)
(import_spec name: (package_identifier) @import.alias path: (_) @import.module)
(import_spec name: (dot) path: (_) @import.all)

(call_expression function: [(identifier) @call (selector_expression field: (_) @call)])
(field_declaration !name type: (_) @base)

(func_literal) @scope
