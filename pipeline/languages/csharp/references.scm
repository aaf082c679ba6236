[(identifier) (implicit_parameter) "this" "base"] @name
(_ type: (identifier) @type_name)
(_ returns: (identifier) @type_name)
(type_argument_list (identifier) @type_name)
(base_list (identifier) @type_name)
[(string_literal) (verbatim_string_literal) (raw_string_literal) (interpolated_string_expression)] @string
(character_literal) @character
(integer_literal) @integer
((integer_literal) @long (#match? @long "[lL]$"))
(real_literal) @float
((real_literal) @single (#match? @single "[fF]$"))
(boolean_literal) @boolean
(null_literal) @null
(predefined_type) @builtin

(member_access_expression expression: _ @of name: [(identifier) @property (generic_name (identifier) @property)]) @member
(qualified_name qualifier: (_) @of name: [(identifier) @property (generic_name (identifier) @property)]) @member
(member_binding_expression name: [(identifier) @property (generic_name (identifier) @property)]) @member
(conditional_access_expression condition: (_) @of (member_binding_expression name: (identifier) @property)) @member
(conditional_access_expression
  condition: (_) @of
  (invocation_expression
    function: (member_binding_expression name: (identifier) @property)
    arguments: (_) @arguments)) @call
(invocation_expression function: (_) @of arguments: (_) @arguments) @call
(invocation_expression function: (member_access_expression name: (generic_name (type_argument_list) @type_arguments))) @call
(object_creation_expression type: (_) @of arguments: (_)? @arguments initializer: (_)? @initializer) @new
(variable_declaration
  type: (_) @of
  (variable_declarator (implicit_object_creation_expression (argument_list) @arguments))) @new
(constructor_initializer ["base" "this"] @of (argument_list) @arguments) @call
(initializer_expression) @record
(initializer_expression (assignment_expression left: (identifier) @key right: (_) @value) @pair)
(element_access_expression expression: (_) @of) @index
(cast_expression type: (_) @type value: (_) @of) @cast
(as_expression left: (_) @of right: (_) @type) @cast
(await_expression (_) @of) @await
(parenthesized_expression (_) @of) @same
(postfix_unary_expression (_) @of) @same
(argument (_) @of .) @same
(argument name: (_) @label) @named
(conditional_expression consequence: (_) @of alternative: (_) @or) @either
(binary_expression left: (_) @of operator: "??" right: (_) @or) @either
(binary_expression left: (_) @of operator: ["+" "-" "*" "/"] right: (_) @or) @sum

(generic_name (identifier) @of (type_argument_list) @arguments) @generic
(nullable_type type: (_) @of) @same
(array_type type: (_) @of) @sequence

[(lambda_expression) (anonymous_method_expression)] @lambda
[(block) (for_statement) (foreach_statement) (catch_clause) (using_statement) (switch_section)] @block
(type_parameter name: (_) @type_parameter)
((class_declaration
  (type_parameter_list (type_parameter name: (_) @type_parameter))
  (type_parameter_constraints_clause . (identifier) @_bounded (type_parameter_constraint type: (_) @type)))
  (#eq? @type_parameter @_bounded))
((method_declaration
  (type_parameter_list (type_parameter name: (_) @type_parameter))
  (type_parameter_constraints_clause . (identifier) @_bounded (type_parameter_constraint type: (_) @type)))
  (#eq? @type_parameter @_bounded))
(parameter type: (_)? @type name: (_) @parameter)
(parameter name: (_) @parameter "=") @optional
((parameter (modifier) @_this name: (_) @parameter) @extended (#eq? @_this "this"))
(parameter_list type: (array_type type: (_) @type) name: (_) @parameter @rest)
(implicit_parameter) @parameter
(variable_declaration type: (_) @type (variable_declarator name: (_) @variable))
(variable_declarator name: (_) @variable "=" (_) @value)
(property_declaration type: (_) @type name: (_) @field)
(foreach_statement type: (_) @type left: (identifier) @variable right: (_) @each)
(catch_declaration type: (_) @type name: (_) @variable)
(declaration_pattern type: (_) @type name: (_) @variable)
(declaration_expression type: (_) @type name: (_) @variable)
(parenthesized_variable_designation name: (_) @variable)

(method_declaration returns: (_) @returns)
(local_function_statement type: (_) @returns)
(lambda_expression body: (expression) @returned)
(assignment_expression left: (_) @written right: (_) @value)
(throw_statement (_) @raised)
(throw_expression (_) @raised)
(catch_declaration type: (_) @caught)
(attribute name: (_) @decorator)

(extension_declaration (receiver_parameter type: (_) @type name: (_) @variable))
(extension_declaration (receiver_parameter type: (_) @type) (extension_body (_ name: (_) @field @extended)))
(extension_declaration) @block
