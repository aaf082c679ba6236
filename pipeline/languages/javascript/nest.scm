((decorator (call_expression function: (identifier) @verb arguments: (_) @arguments)) @decorator
  (#any-of? @verb "Controller" "Version" "Get" "Post" "Put" "Patch" "Delete" "Head" "Options" "All" "Sse"))
(method_definition name: (_) @handler)
(class_body) @class
((call_expression function: (member_expression property: (_) @verb) arguments: (_) @arguments)
  (#any-of? @verb "setGlobalPrefix" "enableVersioning"))
((call_expression function: (member_expression object: (identifier) @verb)) (#eq? @verb "NestFactory"))
