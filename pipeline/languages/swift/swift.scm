[(comment) (multiline_comment)] @comment
[(line_str_text) (multi_line_str_text)] @text
(attribute) @decorator

(function_declaration name: (simple_identifier) @name) @function
((function_declaration name: _ @name) @function (#match? @name "^[-+*/%=!<>&|^~?.]+$"))
(init_declaration "init" @name) @function
(deinit_declaration "deinit" @name) @function
(subscript_declaration "subscript" @name) @function
(macro_declaration (simple_identifier) @name) @macro
(protocol_function_declaration name: (simple_identifier) @name) @signature
((protocol_function_declaration name: _ @name) @signature (#match? @name "^[-+*/%=!<>&|^~?.]+$"))
(class_declaration name: (user_type (type_identifier) @name .)) @extension
(class_declaration name: (user_type (type_identifier) @name . (type_arguments) .)) @extension
(class_declaration name: [(array_type) (dictionary_type) (optional_type)] @name) @extension
(class_declaration "struct" name: (type_identifier) @name) @struct
(class_declaration "enum" name: (type_identifier) @name) @enum
(class_declaration name: (type_identifier) @name) @class
(protocol_declaration name: (type_identifier) @name) @interface
(typealias_declaration "typealias" . (type_identifier) @name) @value
(associatedtype_declaration "associatedtype" . (type_identifier) @name) @value
(property_declaration name: (pattern bound_identifier: (_) @name)) @value
(property_declaration name: (pattern (pattern (simple_identifier) @name))) @value
(protocol_property_declaration name: (pattern bound_identifier: (_) @name)) @value
(enum_entry name: (_) @name) @attribute

(import_declaration (identifier) @import.module)

(call_expression . [(simple_identifier) @call (navigation_expression suffix: (navigation_suffix suffix: (_) @call))])
(inheritance_specifier inherits_from: (_) @base)

(lambda_literal) @scope
