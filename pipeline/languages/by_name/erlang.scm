(comment) @comment
(string) @text

(module_attribute name: (_) @package)
(fun_decl clause: (function_clause name: (_) @name)) @function
(spec fun: (_) @name) @signature
(callback fun: (_) @name) @signature
(record_decl name: (_) @name) @struct
(record_decl (record_field name: (_) @name) @attribute)
(type_alias name: (type_name name: (_) @name)) @type
(opaque name: (type_name name: (_) @name)) @type
(pp_define lhs: (macro_lhs name: (_) @name)) @value

(pp_include (string) @import.all)
(pp_include_lib (string) @import.all)

(call expr: [(atom) @call (remote fun: (atom) @call)])
(internal_fun fun: (atom) @call)
(external_fun fun: (atom) @call)
(macro_call_expr name: (_) @call)
