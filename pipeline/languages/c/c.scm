(comment) @comment
(string_literal) @text

(function_definition declarator: (_) @declarator) @function
(type_definition type: (_ body: (_)) declarator: (_) @declarator) @struct
(type_definition declarator: (_) @declarator) @value
(struct_specifier name: (_) @name body: (_)) @struct
(union_specifier name: (_) @name body: (_)) @struct
(enum_specifier name: (_) @name body: (_)) @enum
(preproc_def name: (_) @name) @global
(preproc_function_def name: (_) @name) @global
(declaration type: (_ !body) declarator: (init_declarator) @declarator) @value
; A variable holds the type that is declared with it, unless that type has a name of its own.
(declaration type: (_ !name body: (_)) declarator: (_) @declarator) @value
(declaration type: (_ name: (_) body: (_)) declarator: (_) @declarator @value)
(enumerator name: (_) @name) @attribute
; The member of an enum that has no name, and is in no type.
(enumerator name: (_) @name) @global

; A declarator is a function's if a name stands right before its first parenthesis, and a pointer's in `(*name)()`.
; Prototypes and `extern` variables are defined elsewhere.
((declaration
  type: (_ !body)
  declarator: [(identifier) (array_declarator) (pointer_declarator) (function_declarator)] @declarator) @value
  (#not-match? @value "^extern\\b")
  (#not-match? @declarator "^[^(\\[]*([^\\s(*&]|operator[*&]+)\\s*\\(|^[*\\s]*\\(\\w+\\)\\s*\\("))
((field_declaration declarator: (_) @declarator) @attribute
  (#not-match? @declarator "^[^(\\[]*([^\\s(*&]|operator[*&]+)\\s*\\(|^[*\\s]*\\(\\w+\\)\\s*\\("))
(declaration type: (_ !name body: (field_declaration_list (field_declaration declarator: (_) @declarator) @entry)))

(preproc_include path: (_) @import.all)

(call_expression function: [(identifier) @call (field_expression field: (field_identifier) @call)])
