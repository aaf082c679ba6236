((attribute name: (_) @verb (attribute_argument_list)? @arguments)
  (#match? @verb "(Http[A-Z][a-z]+|Route|RoutePrefix|AcceptVerbs|ActionName|Area)(Attribute)?$"))
