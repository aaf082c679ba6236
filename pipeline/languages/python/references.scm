(identifier) @name
[(string) (concatenated_string)] @string
(none) @null
[(dictionary) (set) (dictionary_comprehension) (set_comprehension) (integer)] @builtin
(list) @list
[(tuple) (expression_list) (pattern_list) (tuple_pattern)] @tuple

(attribute object: (_) @of attribute: (_) @property) @member
(call function: (_) @of) @call
(subscript value: (_) @of) @index @arguments
(await (_) @of) @await
(parenthesized_expression . (_) @of) @same
(conditional_expression . (_) @of (_) @or .) @either
(boolean_operator left: (_) @of "or" right: (_) @or) @either
(binary_operator left: (_) @of "|" right: (_) @or) @either
(list_comprehension body: (_) @of) @sequence

(type (string . (string_start) . (string_content) @of . (string_end))) @quoted
(type . (_) @of) @same
(generic_type . (_) @of (type_parameter) @arguments) @generic
(union_type . (_) @of (_) @or .) @either
(member_type . (_) @of (identifier) @property) @member

(lambda) @lambda
[(list_comprehension) (set_comprehension) (dictionary_comprehension) (generator_expression)] @block
(parameters (identifier) @parameter)
(lambda_parameters (identifier) @parameter)
(default_parameter name: (identifier) @parameter value: (_) @default)
(typed_parameter . (identifier) @parameter type: (_) @type)
(typed_default_parameter name: (identifier) @parameter type: (_) @type value: (_) @default)
(list_splat_pattern (identifier) @variable)
(dictionary_splat_pattern (identifier) @variable)
(assignment left: [(identifier) (pattern_list) (tuple_pattern)] @variable type: (_)? @type right: (_)? @value)
(assignment left: (attribute attribute: (_) @field) @written type: (_)? @type right: (_)? @value)
(augmented_assignment left: [(identifier) (attribute)] @written)
(type_alias_statement left: (type (identifier) @variable) right: (_) @value)
(named_expression name: (identifier) @variable value: (_) @value)
(for_statement left: (_) @variable right: (_) @each)
(for_in_clause left: (_) @variable right: (_) @each)
(pattern_list (identifier) @variable)
(tuple_pattern (identifier) @variable)
(except_clause (as_pattern . (_) @type alias: (_ (identifier) @variable)))
(as_pattern_target (identifier) @variable)
(global_statement (identifier) @outer)
(nonlocal_statement (identifier) @outer)

(function_definition return_type: (_) @returns)
(return_statement . (_) @returned)
(yield . (_) @yielded)
((decorated_definition (decorator [(identifier) (attribute)] @_decorator) definition: (_ name: (_) @getter))
  (#match? @_decorator "property$"))
((function_definition name: (_) @stub body: (block . (_)? @_docstring . (raise_statement . (_) @_error) .))
  (#match? @_error "^NotImplementedError")
  (#match? @_docstring "^r?[\"']"))

(argument_list [(identifier) (attribute)] @passed)
(keyword_argument name: (_) @label value: (_) @passed)
(keyword_pattern . (identifier) @label)
(raise_statement . (_) @raised)
(except_clause value: [(as_pattern . (_) @caught) (identifier) @caught (attribute) @caught (tuple) @caught])
(decorator . (_) @decorator)
