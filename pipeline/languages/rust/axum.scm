(function_item name: (_) @name return_type: (_)? @result) @function
(closure_expression) @function
(parameter pattern: (_) @parameter type: (_) @type)
(closure_parameters (identifier) @parameter)
(call_expression
  function: [
    (identifier) @verb
    (scoped_identifier path: (_) @owner name: (_) @verb)
    (field_expression value: (_) @router field: (_) @verb)
    (generic_function
      function: [
        (identifier) @verb
        (scoped_identifier name: (_) @verb)
        (field_expression value: (_) @router field: (_) @verb)
      ])
  ]
  arguments: (_) @arguments) @call
(let_declaration pattern: (identifier) @variable value: (_) @value)
(assignment_expression left: (identifier) @variable right: (_) @value)
(function_item body: (block [(call_expression) (identifier) (await_expression)] @returned .))
(return_expression (_) @returned)
