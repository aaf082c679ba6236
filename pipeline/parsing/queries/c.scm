(comment) @preamble

(function_definition declarator: (_) @declarator) @function
(type_definition type: (_ body: (_)) declarator: (_) @declarator) @struct
(type_definition declarator: (_) @declarator) @value
(struct_specifier name: (_) @name body: (_)) @struct
(union_specifier name: (_) @name body: (_)) @struct
(enum_specifier name: (_) @name body: (_)) @enum
(preproc_def name: (_) @name) @value
(preproc_function_def name: (_) @name) @value
(declaration declarator: (init_declarator) @declarator) @value
