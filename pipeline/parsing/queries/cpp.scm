(template_parameter_list) @preamble

(class_specifier name: (_) @name body: (_)) @class
(namespace_definition name: (_) @name) @module
(alias_declaration name: (_) @name) @value
(concept_definition name: (_) @name) @value
