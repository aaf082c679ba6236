[(identifier) (this) (super) (shorthand_property_identifier) (shorthand_property_identifier_pattern)] @name
[(string) (template_string)] @string
(number) @float
[(true) (false)] @boolean
[(null) (undefined)] @null
(regex) @builtin
(array) @list
(array_pattern) @tuple
[(object) (object_pattern)] @record
(pair key: (property_identifier) @key @field value: (_) @value) @pair
(shorthand_property_identifier) @pair @key @value
(shorthand_property_identifier) @field @value
(object (method_definition name: (property_identifier) @key) @pair @value)
(pair_pattern key: (property_identifier) @key value: (_) @value) @pair
(shorthand_property_identifier_pattern) @pair @key @value
(object_assignment_pattern left: (shorthand_property_identifier_pattern) @key @value) @pair
(assignment_pattern left: (_) @of) @same

((call_expression function: [(identifier) (import)] @_loader arguments: (arguments . (string) @of)) @module
  (#any-of? @_loader "require" "import"))
(member_expression object: (_) @of property: (_) @property) @member
(call_expression function: (_) @of arguments: (_) @arguments) @call
(new_expression constructor: (_) @of arguments: (_)? @arguments) @new
(subscript_expression object: (_) @of) @index
(await_expression (_) @of) @await
(parenthesized_expression (_) @of .) @same
(assignment_expression right: (_) @of) @same
(ternary_expression consequence: (_) @of alternative: (_) @or) @either
(binary_expression left: (_) @of operator: ["||" "??"] right: (_) @or) @either
(arguments (spread_element) @spread)

[(arrow_function) (function_expression) (generator_function)] @lambda
(object (method_definition) @lambda)
[(statement_block) (for_statement) (for_in_statement) (catch_clause) (switch_body)] @block
(arrow_function parameter: (identifier) @parameter)
(variable_declarator name: (_) @variable value: (_) @value)
(variable_declarator name: (_) @variable !value) @unset
(for_in_statement left: (_) @variable "of" right: (_) @each)
(for_in_statement left: (identifier) @variable "in")
(catch_clause parameter: (identifier) @variable)
(array_pattern (identifier) @variable)
(rest_pattern (identifier) @variable)
(assignment_pattern left: (identifier) @variable)
(pair_pattern value: (identifier) @variable)
(shorthand_property_identifier_pattern) @variable
(assignment_expression left: (member_expression property: (_) @field) @written right: (_) @value)
(assignment_expression left: (identifier) @written right: (_) @value)
(assignment_expression left: (identifier) @assigned right: (_) @value)
(augmented_assignment_expression left: (_) @written)
(update_expression argument: (_) @written)

(method_definition name: (_) @field)
(method_definition "get" name: (_) @getter)
(return_statement . (_) @returned)
(arrow_function body: (expression) @returned)
(yield_expression (_) @yielded)
(throw_statement (_) @raised)
(decorator (_) @decorator)
