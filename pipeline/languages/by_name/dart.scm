[(comment) (documentation_comment)] @comment
((string_literal) @text (#not-match? @text "[$]"))
(annotation) @decorator

(class_definition name: (_) @name) @class
(mixin_declaration (identifier) @name) @class
(extension_type_declaration name: (_) @name) @class
(extension_declaration name: (_) @name) @class
(enum_declaration name: (_) @name) @enum
(enum_constant name: (_) @name) @attribute
(type_alias . (type_identifier) @name "=") @type
(type_alias (type_identifier) @name . (type_parameters)? . (formal_parameter_list)) @type

(program [(function_signature name: (_) @name) (getter_signature name: (_) @name) (setter_signature name: (_) @name)] @signature)
(method_signature
  [
    (function_signature name: (_) @name)
    (getter_signature name: (_) @name)
    (setter_signature name: (_) @name)
    (operator_signature [(binary_operator) "[]" "[]=" "~"] @name)
    (constructor_signature (identifier) @name . (formal_parameter_list))
    (factory_constructor_signature (identifier) @name . (formal_parameter_list))
  ]) @signature
(declaration
  [
    (function_signature name: (_) @name)
    (getter_signature name: (_) @name)
    (setter_signature name: (_) @name)
    (constructor_signature (identifier) @name . (formal_parameter_list))
    (operator_signature [(binary_operator) "[]" "[]=" "~"] @name)
    (factory_constructor_signature (identifier) @name . (formal_parameter_list))
    (constant_constructor_signature (identifier) @name . (formal_parameter_list))
    (redirecting_factory_constructor_signature (identifier) @name . (formal_parameter_list))
  ]) @signature
([(method_signature) (function_signature) (getter_signature) (setter_signature)] @_signature . (function_body) @_body)
(local_function_declaration (lambda_expression (function_signature name: (_) @name))) @function
(static_final_declaration . (identifier) @name) @value
(initialized_identifier_list (initialized_identifier . (identifier) @name) @value)

(configurable_uri (uri) @import.all)

((identifier) @call . (selector (argument_part)))
((selector (_ (identifier) @call)) . (selector (argument_part)))
(cascade_section (cascade_selector (identifier) @call) . (argument_part))
(new_expression [(type_identifier) (identifier)] @call)
(const_object_expression [(type_identifier) (identifier)] @call)
(constructor_invocation [(type_identifier) (identifier)] @call)
(superclass (type_identifier) @base)
(mixins (type_identifier) @base)
(interfaces (type_identifier) @base)
