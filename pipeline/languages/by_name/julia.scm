[(line_comment) (block_comment)] @comment
(content) @text
(source_file (string_literal) @preamble)
(module_definition (block (string_literal) @preamble))

(module_definition name: (_) @name) @module
(function_definition
  (signature
    [
      (identifier) @name
      (call_expression . (_) @name)
      (typed_expression . (call_expression . (_) @name))
      (where_expression . [(call_expression . (_) @name) (_ . (call_expression . (_) @name))])
    ])) @function
(assignment
  .
  [
    (call_expression . (_) @name)
    (typed_expression . (call_expression . (_) @name))
    (where_expression . [(call_expression . (_) @name) (_ . (call_expression . (_) @name))])
  ]) @function
(macro_definition (signature (call_expression . (identifier) @name))) @macro
(struct_definition (type_head [(identifier) @name (_ . [(identifier) @name (parametrized_type_expression . (identifier) @name)])])) @struct
(abstract_definition (type_head [(identifier) @name (_ . [(identifier) @name (parametrized_type_expression . (identifier) @name)])])) @type
(primitive_definition (type_head [(identifier) @name (_ . (identifier) @name)])) @type
(struct_definition
  (block
    [
      (identifier) @name
      (typed_expression . (identifier) @name)
      (assignment . (typed_expression . (identifier) @name))
      (const_statement (typed_expression . (identifier) @name))
    ] @attribute))
(const_statement (assignment . [(identifier) @name (_ . (identifier) @name)])) @value
(source_file (assignment . (identifier) @name) @value)

((call_expression . (identifier) @_include (argument_list . (string_literal) @import.all)) (#eq? @_include "include"))

(call_expression . [(identifier) @call (field_expression (identifier) @call .) (parametrized_type_expression . (identifier) @call)])
(broadcast_call_expression . [(identifier) @call (field_expression (identifier) @call .)])
(macro_identifier (identifier) @call)
(type_head (binary_expression (_) @base .))
