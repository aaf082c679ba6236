(template_parameter_list) @preamble

(class_specifier name: (_) @name body: (_)) @class
; `namespace a::b` opens both.
(namespace_definition name: (namespace_identifier) @name) @module
(namespace_definition name: (_ (namespace_identifier) @name)) @module
(namespace_definition name: (_ (_ (namespace_identifier) @name))) @module
(namespace_definition name: (_ (_ (_ (_) @name)))) @module
(alias_declaration name: (_) @name) @value
(concept_definition name: (_) @name) @value
(namespace_alias_definition name: (_) @name) @value
(declaration declarator: (qualified_identifier) @declarator) @value

; Member functions with no body. A call of a macro looks like a constructor, but is in capitals.
((field_declaration declarator: (_) @declarator) @signature
  (#match? @declarator "^[^(\\[]*([^\\s(*&]|operator[*&]+)\\s*\\(|^[*\\s]*\\(\\w+\\)\\s*\\("))
((field_declaration_list
  [
    (declaration declarator: (_) @declarator) @signature
    (template_declaration (declaration declarator: (_) @declarator) @signature)
  ])
  (#not-match? @declarator "^[A-Z0-9]+_[A-Z0-9_]*\\s*\\("))

(raw_string_literal) @text
(call_expression
  function: [
    (template_function name: (identifier) @call)
    (qualified_identifier name: [(identifier) @call (qualified_identifier name: (identifier) @call)])
  ])
(new_expression type: [(type_identifier) @call (qualified_identifier name: (type_identifier) @call)])
(base_class_clause [(type_identifier) (qualified_identifier) (template_type)] @base)
(lambda_expression) @scope
