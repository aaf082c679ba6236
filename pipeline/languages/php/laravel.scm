(scoped_call_expression scope: (_) @router name: (name) @verb arguments: (_) @arguments) @call
(member_call_expression object: (_) @router name: (name) @verb arguments: (_) @arguments) @call
[(require_expression) (require_once_expression) (include_expression)] @required
