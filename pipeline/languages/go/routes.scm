(function_declaration name: (_) @name result: (_)? @result) @function
(method_declaration name: (_) @name result: (_)? @result) @function
(func_literal) @function
(function_declaration parameters: (_ (parameter_declaration name: (_) @parameter type: (_) @type)))
(method_declaration parameters: (_ (parameter_declaration name: (_) @parameter type: (_) @type)))
(func_literal parameters: (_ (parameter_declaration name: (_) @parameter type: (_) @type)))
(field_declaration name: (_) @field type: (_) @type)
(var_spec name: (_) @field type: (_) @type)
(call_expression
  function: [(identifier) @verb (selector_expression operand: (_) @router field: (_) @verb)]
  arguments: (_) @arguments) @call
(short_var_declaration left: (_ . (_) @variable) right: (_ . (_) @value))
(assignment_statement left: (_ . (_) @variable) right: (_ . (_) @value))
(var_spec . name: (_) @variable value: (_ . (_) @value))
(return_statement (expression_list . (_) @returned))
