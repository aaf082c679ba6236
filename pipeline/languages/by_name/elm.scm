[(line_comment) (block_comment)] @comment
(regular_string_part) @text

(module_declaration name: (_) @package)
(file (type_annotation name: (_) @name) @signature)
(file (value_declaration (function_declaration_left . (_) @name)) @function)
(port_annotation name: (_) @name) @signature
(type_declaration name: (_) @name) @enum
(type_alias_declaration name: (_) @name) @struct
(union_variant name: (_) @name) @attribute
(type_alias_declaration (type_expression (record_type (field_type name: (_) @name) @attribute)))

(import_clause moduleName: (_) @import.all)

(function_call_expr target: (value_expr (value_qid (lower_case_identifier) @call)))
(((operator) @_operator . (value_expr (value_qid (lower_case_identifier) @call))) (#any-of? @_operator "|>" ">>" "<<"))
(((value_expr (value_qid (lower_case_identifier) @call)) . (operator) @_operator) (#any-of? @_operator "<|" ">>" "<<"))
