(comment) @comment
(string) @text

(package (full_ident) @package)
(message (message_name) @name) @struct
(enum (enum_name) @name) @enum
(service (service_name) @name) @interface
(rpc (rpc_name) @name) @function
(extend (full_ident (identifier) @name .)) @extension
(field (identifier) @name) @attribute
(map_field (identifier) @name) @attribute
(oneof (identifier) @name) @attribute
(oneof_field (identifier) @name) @attribute
(enum_field . (identifier) @name) @attribute

(import path: (_) @import.all)

; To use a message counts as a call of it.
(message_or_enum_type (identifier) @call .)
