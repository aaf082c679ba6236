(comment) @comment
(string) @text

(contract_declaration name: (_) @name) @class
(library_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @interface
(struct_declaration name: (_) @name) @struct
(enum_declaration name: (_) @name) @enum
(user_defined_type_definition name: (_) @name) @type
(function_definition name: (_) @name body: (_)) @function
(function_definition name: (_) @name) @signature
(modifier_definition name: (_) @name) @function
(constructor_definition "constructor" @name) @function
(fallback_receive_definition ["fallback" "receive"] @name) @function
(event_definition name: (_) @name) @signature
(error_declaration name: (_) @name) @signature
(state_variable_declaration name: (_) @name) @value
(constant_variable_declaration name: (_) @name) @value
(struct_member name: (_) @name) @attribute
(enum_value) @name @attribute

(import_directive source: (_) @import.all)

(call_expression function: (expression [(identifier) @call (member_expression property: (_) @call)]))
(new_expression name: (type_name (user_defined_type (identifier) @call .)))
(emit_statement name: (expression [(identifier) @call (member_expression property: (_) @call)]))
(revert_statement error: (expression [(identifier) @call (member_expression property: (_) @call)]))
(modifier_invocation . (identifier) @call)
(inheritance_specifier ancestor: (_) @base)
