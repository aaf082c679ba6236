(comment) @comment
(string_content) @text

(class_definition name: (_) @name) @class
(function_definition name: (_) @name) @function
(function_signature name: (_) @name) @signature
(properties (property name: (_) @name) @value)
(enum . (identifier) @name) @attribute
(source_file (assignment left: (identifier) @name) @value)

(function_call name: (identifier) @call)
(command_name) @call
(handle_operator (identifier) @call .)
(superclasses (property_name) @base)
