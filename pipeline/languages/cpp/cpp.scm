(template_parameter_list) @preamble

(class_specifier name: (_) @name body: (_)) @class
(namespace_definition name: (_) @name) @module
(alias_declaration name: (_) @name) @value
(concept_definition name: (_) @name) @value
(namespace_alias_definition name: (_) @name) @value
(declaration declarator: (qualified_identifier) @declarator) @value

(raw_string_literal) @text
(call_expression
  function: [
    (template_function name: (identifier) @call)
    (qualified_identifier name: [(identifier) @call (qualified_identifier name: (identifier) @call)])
  ])
(new_expression type: [(type_identifier) @call (qualified_identifier name: (type_identifier) @call)])
(base_class_clause [(type_identifier) (qualified_identifier) (template_type)] @base)
(lambda_expression) @scope
