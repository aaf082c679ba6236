(decorated_definition
  (decorator (call function: (attribute object: (_) @router attribute: (_) @verb) arguments: (_) @arguments))
  definition: (_ name: (_) @handler))
((call function: (attribute object: (_) @router attribute: (_) @verb) arguments: (_) @arguments)
  (#any-of? @verb "register_blueprint" "include_router" "mount" "add_url_rule" "add_api_route"))
((assignment
  left: (identifier) @router
  right: (call function: [(identifier) @verb (attribute attribute: (_) @verb)] arguments: (_) @arguments))
  (#any-of? @verb "Blueprint" "APIRouter"))
