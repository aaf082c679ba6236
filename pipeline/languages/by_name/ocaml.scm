(comment) @comment
[(string_content) (quoted_string_content)] @text

(let_binding pattern: [(value_name) @name (parenthesized_operator (_) @name)] . (parameter)) @function
(let_binding pattern: (value_name) @name body: [(fun_expression) (function_expression)]) @function
(structure (value_definition (let_binding pattern: [(value_name) @name (parenthesized_operator (_) @name)]) @value))
(external [(value_name) @name (parenthesized_operator (_) @name)]) @signature
(value_specification [(value_name) @name (parenthesized_operator (_) @name)]) @signature
(type_binding name: (type_constructor) @name body: (_)) @struct
(type_binding name: (type_constructor) @name) @type
(exception_definition (constructor_declaration (constructor_name) @name)) @type
(constructor_declaration (constructor_name) @name) @attribute
(field_declaration (field_name) @name) @attribute
(module_binding (module_name) @name) @module
(module_type_definition (module_type_name) @name) @interface
(class_binding (class_name) @name) @class
(method_definition (method_name) @name) @function
(instance_variable_definition (instance_variable_name) @name) @value

(application_expression function: (value_path (value_name) @call))
((infix_expression operator: (_) @_operator right: (value_path (value_name) @call)) (#any-of? @_operator "|>" ">>="))
((infix_expression left: (value_path (value_name) @call) operator: (_) @_operator) (#eq? @_operator "@@"))
(method_invocation method: (_) @call)
