(comment) @comment
(string) @text

(struct_definition . (identifier) @name) @struct
(union_definition . (identifier) @name) @struct
(exception_definition (identifier) @name) @struct
(enum_definition . (identifier) @name) @enum
(enum_definition "{" (identifier) @name @attribute)
(service_definition . (identifier) @name) @interface
(function_definition (identifier) @name) @function
(typedef_definition (typedef_identifier) @name) @type
(const_definition (identifier) @name) @value
(field (identifier) @name) @attribute

(include_statement (string) @import.all)

(service_definition "extends" (identifier) @base)
; To use a type counts as a call of it.
(type (identifier) @call .)
