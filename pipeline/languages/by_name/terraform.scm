(comment) @comment
(template_literal) @text

((config_file (body (block . (identifier) @owner . (string_lit (template_literal) @name) . (block_start)) @value))
  (#any-of? @owner "variable" "output"))
(config_file (body (block . (identifier) @owner . (string_lit (template_literal) @name) . (block_start)) @struct))
(config_file
  (body (block . (identifier) . (string_lit (template_literal) @owner) . (string_lit (template_literal) @name)) @struct))
((config_file (body (block . (identifier) @owner (body (attribute . (identifier) @name) @value)))) (#eq? @owner "locals"))
(config_file (body (attribute . (identifier) @name) @value))

; To refer to a block counts as a call of it.
(((variable_expr) @_kind . (get_attr (identifier) @call)) (#not-match? @_kind "^(data|each|count|path|self)$"))
(((variable_expr) @_kind . (get_attr) . (get_attr (identifier) @call)) (#any-of? @_kind "data" "module"))
(function_call (identifier) @call)
(attribute . (identifier) @label)
