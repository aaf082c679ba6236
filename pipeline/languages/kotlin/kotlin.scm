[(line_comment) (multiline_comment)] @comment
(string_content) @text
(annotation) @decorator
; The grammar may take a declaration with two annotations for an expression, unless it is the last in what it parses.
(source_file (prefix_expression (annotation)) @misparsed)

(function_declaration
  receiver: (receiver_type [(user_type . (type_identifier) @owner) (nullable_type (user_type . (type_identifier) @owner))])
  (simple_identifier) @name) @function
(function_declaration (simple_identifier) @name) @function
(class_declaration "interface" (type_identifier) @name) @interface
(class_declaration (type_identifier) @name) @class
(object_declaration (type_identifier) @name) @class
(type_alias (type_identifier) @name) @value
(property_declaration
  (receiver_type [(user_type . (type_identifier) @owner) (nullable_type (user_type . (type_identifier) @owner))])
  (variable_declaration (simple_identifier) @name)) @value
(property_declaration (variable_declaration (simple_identifier) @name)) @value
(class_parameter (binding_pattern_kind) (simple_identifier) @name) @attribute
(enum_entry (simple_identifier) @name) @attribute
(secondary_constructor "constructor" @name) @function
; A companion's members are used through its class, so they stay that class's.
(companion_object (type_identifier) @name) @attribute
((companion_object "object" @name . [(class_body) (delegation_specifier) ":"]) @attribute (#set! spelling "Companion"))

(package_header (identifier) @package)
(import_header) @import.path

(call_expression . [(simple_identifier) @call (navigation_expression (navigation_suffix (simple_identifier) @call))])
(delegation_specifier [(user_type) @base (constructor_invocation (user_type) @base) (explicit_delegation . (user_type) @base)])

[(lambda_literal) (anonymous_function) (anonymous_initializer) (getter) (setter)] @scope

; Kotest's tests, and groups of them.
((call_expression
  (simple_identifier) @_runner
  (call_suffix (value_arguments . (value_argument (string_literal) @title)) (annotated_lambda))) @module
  (#any-of? @_runner "describe" "context" "feature" "given" "Given" "When"))
((call_expression
  (simple_identifier) @_runner
  (call_suffix (value_arguments . (value_argument (string_literal) @title)) (annotated_lambda))) @function
  (#any-of? @_runner "it" "test" "should" "scenario" "then" "Then"))
(call_expression . (string_literal) @title (call_suffix . (annotated_lambda))) @function
