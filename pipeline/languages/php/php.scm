(comment) @comment
[(string_content) (text)] @text
(attribute) @decorator

(function_definition name: (_) @name) @function
(method_declaration name: (_) @name) @function
; `use Greets { greet as welcome; }`
(use_as_clause . (_) (name) @name .) @signature
(class_declaration name: (_) @name) @class
(trait_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @interface
(enum_declaration name: (_) @name) @enum
(const_element . (name) @name) @value
(property_element name: (variable_name (name) @name)) @attribute
(property_promotion_parameter name: (variable_name (name) @name)) @attribute
(enum_case name: (_) @name) @attribute
(program (expression_statement (assignment_expression left: (variable_name (name) @name)) @value))
((function_call_expression
  function: [(name) (qualified_name)] @_define
  arguments: (arguments . (argument [(string . (string_content) @name .) (encapsed_string . (string_content) @name .)]))) @global
  (#any-of? @_define "define" "\\define"))

(namespace_definition name: (_) @package !body)
(namespace_definition name: (_) @name body: (_)) @module
(namespace_use_declaration) @import.path

(function_call_expression function: [(name) @call (qualified_name (name) @call)])
(member_call_expression name: (name) @call)
(nullsafe_member_call_expression name: (name) @call)
(scoped_call_expression name: (name) @call)
(object_creation_expression [(name) @call (qualified_name (name) @call)])
(base_clause (_) @base)
(class_interface_clause (_) @base)
(use_declaration [(name) (qualified_name)] @base)

; Pest's tests, and groups of them.
((function_call_expression
  function: (name) @_runner
  arguments: (arguments . (argument [(string) (encapsed_string)] @title) . (argument [(anonymous_function) (arrow_function)]))) @module
  (#eq? @_runner "describe"))
((function_call_expression
  function: (name) @_runner
  arguments: (arguments . (argument [(string) (encapsed_string)] @title) . (argument [(anonymous_function) (arrow_function)]))) @function
  (#any-of? @_runner "it" "test"))
