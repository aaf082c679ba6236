(method_declaration returns: (_) @result name: (_) @name) @function
(local_function_statement type: (_) @result name: (_) @name) @function
(lambda_expression) @function
((parameter (modifier)? @_modifier type: (_) @type name: (_) @parameter) (#not-eq? @_modifier "this"))
((parameter (modifier) @receiver type: (_) @type name: (_) @parameter) (#eq? @receiver "this"))
(invocation_expression
  function: [
    (identifier) @verb
    (member_access_expression expression: (_) @router name: [(identifier) @verb (generic_name (identifier) @verb)])
  ]
  arguments: (_) @arguments) @call
(variable_declarator name: (_) @variable [(invocation_expression) (identifier)] @value)
(assignment_expression left: (_) @variable right: (_) @value)
(return_statement (_) @returned)
(arrow_expression_clause (_) @returned)
