(identifier) @name
(type_identifier) @type_name
[(string_literal) (concatenated_string)] @string
(char_literal) @character
(null) @null
[(primitive_type) (sized_type_specifier)] @builtin

(field_expression argument: (_) @of field: (field_identifier) @property) @member
(call_expression function: (_) @of arguments: (_) @arguments) @call
(subscript_expression argument: (_) @of) @index
(cast_expression type: (_) @type value: (_) @of) @cast
(compound_literal_expression type: (_) @type value: (_) @of) @cast
(pointer_expression argument: (_) @of) @same
(parenthesized_expression (_) @of) @same
(initializer_list) @record
(initializer_pair . designator: (field_designator (_) @key) . value: (_) @value) @pair

(type_descriptor type: (_) @of) @same
(struct_specifier name: (_) @of) @same
(union_specifier name: (_) @of) @same
(enum_specifier name: (_) @of) @same
(pointer_declarator declarator: (_) @of) @same
(array_declarator declarator: (_) @of) @same

[(compound_statement) (for_statement)] @block
(declaration declarator: [(function_declarator) (pointer_declarator)] @_declarator (#match? @_declarator "[(]")) @block
(parameter_declaration type: (_) @type declarator: (_) @parameter)
(parameter_declaration type: (_) @type !declarator) @parameter
(declaration type: (_) @type declarator: [(identifier) (pointer_declarator) (array_declarator)] @variable)
(declaration type: (_) @type declarator: (init_declarator declarator: (_) @variable value: (_) @value))
(field_declaration type: (_) @type declarator: (_) @variable)
(type_definition type: (_) @type declarator: (_) @variable)
(pointer_declarator declarator: [(identifier) (field_identifier) (type_identifier)] @variable)
(array_declarator declarator: [(identifier) (field_identifier)] @variable)

(function_definition type: (_) @returns)
(function_declarator declarator: (identifier) @declared)
(assignment_expression left: (_) @written)
(update_expression argument: (_) @written)
