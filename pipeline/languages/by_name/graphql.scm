(comment) @comment
(string_value) @text

(object_type_definition (name) @name) @class
(input_object_type_definition (name) @name) @struct
(interface_type_definition (name) @name) @interface
(enum_type_definition (name) @name) @enum
(union_type_definition (name) @name) @type
(scalar_type_definition (name) @name) @type
(type_extension (_ (name) @name)) @extension
(directive_definition (name) @name) @function
(operation_definition (name) @name) @function
(fragment_definition (fragment_name) @name) @function
(field_definition (name) @name) @signature
(input_fields_definition (input_value_definition (name) @name) @value)
(enum_value_definition (enum_value) @name) @value

(implements_interfaces (named_type) @base)

; To select a field, or to use a type, counts as a call of it.
(field (name) @call)
(fragment_spread (fragment_name) @call)
(directive (name) @call)
(named_type) @call
