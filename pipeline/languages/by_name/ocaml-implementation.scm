; What only an implementation file has. It is used with ocaml.scm.
(compilation_unit (value_definition (let_binding pattern: [(value_name) @name (parenthesized_operator (_) @name)]) @value))
