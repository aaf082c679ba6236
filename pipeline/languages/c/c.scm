(comment) @comment
(string_literal) @text

(function_definition declarator: (_) @declarator) @function
(type_definition type: (_ body: (_)) declarator: (_) @declarator) @struct
(type_definition declarator: (_) @declarator) @value
(struct_specifier name: (_) @name body: (_)) @struct
(union_specifier name: (_) @name body: (_)) @struct
(enum_specifier name: (_) @name body: (_)) @enum
(preproc_def name: (_) @name) @value
(preproc_function_def name: (_) @name) @value
(declaration declarator: (init_declarator) @declarator) @value
(enumerator name: (_) @name) @attribute
(field_declaration declarator: [(field_identifier) @name (pointer_declarator declarator: (field_identifier) @name)]) @attribute

(preproc_include path: (_) @import.all)

(call_expression function: [(identifier) @call (field_expression field: (field_identifier) @call)])
