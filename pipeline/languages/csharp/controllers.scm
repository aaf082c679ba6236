((attribute name: (_) @verb (attribute_argument_list)? @arguments)
  (#match? @verb "(Http[A-Z][a-z]+|Route|RoutePrefix|AcceptVerbs|ActionName|Area)(Attribute)?$"))
; An MVC controller, whose actions are reached by convention. Unity's and others' controllers give no results.
((class_declaration name: (_) @controller (base_list . (identifier) @_base) body: (_) @_body)
  (#match? @controller "Controller$")
  (#match? @_base "Controller$")
  (#not-eq? @_base "ApiController")
  (#match? @_body "ActionResult|ViewResult|JsonResult"))
