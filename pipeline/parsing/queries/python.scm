[(comment) (decorator)] @preamble

(function_definition name: (identifier) @name) @function
(class_definition name: (identifier) @name) @class
(type_alias_statement left: (type (identifier) @name)) @value
(assignment left: (identifier) @name) @value
