(comment) @comment
[(verbatim_string_characters) (verbatim_here_string_characters)] @text
([(expandable_string_literal) (expandable_here_string_literal)] @text (#not-match? @text "[$]"))

(function_statement (function_name) @name) @function
(class_statement . (simple_name) @name) @class
(class_method_definition (simple_name) @name) @function
(class_property_definition (variable) @name) @value
(enum_statement (simple_name) @name) @enum
(enum_member (simple_name) @name) @attribute
(program (statement_list (pipeline (assignment_expression (left_assignment_expression) @name) @value)) (#match? @name "^[$][\\w:]+$"))

(command_name) @call
(invokation_expression (member_name (simple_name) @call))
(class_statement . (simple_name) (simple_name) @base)
