(program
  (export_statement
    [
      (function_declaration name: (_) @verb)
      (lexical_declaration (variable_declarator name: (identifier) @verb value: (_) @value))
      (lexical_declaration (variable_declarator name: (object_pattern (shorthand_property_identifier_pattern) @verb)))
      (export_clause (export_specifier name: (_) @verb !alias))
      (export_clause (export_specifier name: (_) @value alias: (_) @verb))
    ]))
(program (export_statement "default" @verb . (_) @value))
