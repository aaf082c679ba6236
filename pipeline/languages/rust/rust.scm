[(line_comment) (block_comment)] @comment
(string_content) @text
(attribute_item) @decorator

(function_item name: (_) @name) @function
(function_signature_item name: (_) @name) @signature
(macro_definition name: (_) @name) @macro
(struct_item name: (_) @name) @struct
(union_item name: (_) @name) @struct
(enum_item name: (_) @name) @enum
(trait_item name: (_) @name) @interface
(type_item name: (_) @name) @value
(associated_type name: (_) @name) @value
(mod_item name: (_) @name body: (_)) @module
(impl_item
  type: [
    (type_identifier) @name
    (generic_type type: (type_identifier) @name)
    (scoped_type_identifier name: (_) @name)
    (generic_type type: (scoped_type_identifier name: (_) @name))
    (reference_type type: [(type_identifier) @name (generic_type type: (type_identifier) @name)])
    (dynamic_type trait: (type_identifier) @name)
    (reference_type type: [(primitive_type) (array_type) (tuple_type) (scoped_type_identifier)] @name)
    (pointer_type type: [(type_identifier) (primitive_type)] @name)
    [(primitive_type) (array_type) (tuple_type) (unit_type)] @name
  ]) @extension
(const_item name: (_) @name) @value
(static_item name: (_) @name) @value
(field_declaration name: (_) @name) @attribute
(enum_variant name: (_) @name) @attribute

(use_declaration argument: (_) @import.path)

(call_expression
  function: [
    (identifier) @call
    (field_expression field: (_) @call)
    (scoped_identifier name: (_) @call)
    (generic_function
      function: [(identifier) @call (field_expression field: (_) @call) (scoped_identifier name: (_) @call)])
  ])
(macro_invocation macro: (identifier) @call)
((token_tree (identifier) @call . (token_tree) @_arguments) (#match? @_arguments "^[(]"))
(impl_item trait: (_) @base)
(trait_item bounds: (trait_bounds (_) @base))

(closure_expression) @scope
