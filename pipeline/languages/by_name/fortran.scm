(comment) @comment
(string_literal) @text

(module (module_statement (name) @name)) @module
(submodule (submodule_statement (name) @name)) @module
(program (program_statement (name) @name)) @function
(function (function_statement name: (_) @name)) @function
(subroutine (subroutine_statement name: (_) @name)) @function
(module_procedure (module_procedure_statement name: (_) @name)) @function
(interface (interface_statement (name) @name)) @interface
(derived_type_definition (derived_type_statement (type_name) @name)) @struct
(derived_type_procedures (procedure_statement declarator: [(method_name) @name (binding (binding_name (identifier) @name))]) @attribute)
(variable_declaration
  declarator: [(identifier) @name (_ . [(identifier) @name (sized_declarator . (identifier) @name)])] @value)
(enumerator_statement declarator: [(identifier) @name (_ . (identifier) @name)] @value)

(use_statement (module_name) @import.all)

(subroutine_call subroutine: [(identifier) @call (derived_type_member_expression (type_member) @call .)])
(call_expression . [(identifier) @call (derived_type_member_expression (type_member) @call .)])
(base_type_specifier (identifier) @base)
