[(line_comment) (block_comment) (attribute_item)] @preamble

(function_item name: (_) @name) @function
(function_signature_item name: (_) @name) @signature
(macro_definition name: (_) @name) @macro
(struct_item name: (_) @name) @struct
(union_item name: (_) @name) @struct
(enum_item name: (_) @name) @enum
(trait_item name: (_) @name) @interface
(type_item name: (_) @name) @value
(mod_item name: (_) @name body: (_)) @module
(impl_item
  type: [
    (type_identifier) @name
    (generic_type type: (type_identifier) @name)
    (scoped_type_identifier name: (_) @name)
  ]) @extension
(const_item name: (_) @name) @value
(static_item name: (_) @name) @value
