(comment) @comment
(string_content) @text
(decorator) @decorator

(function_definition name: (identifier) @name) @function
(class_definition name: (identifier) @name) @class
(type_alias_statement left: (type [(identifier) @name (generic_type (identifier) @name)])) @value
(assignment left: (identifier) @name) @value
((assignment left: (attribute object: (identifier) @_self attribute: (identifier) @name)) @attribute
  (#eq? @_self "self"))
(assignment
  left: [
    (pattern_list [(identifier) @name (list_splat_pattern (identifier) @name) (tuple_pattern (identifier) @name)])
    (tuple_pattern [(identifier) @name (list_splat_pattern (identifier) @name) (tuple_pattern (identifier) @name)])
    (list_pattern [(identifier) @name (list_splat_pattern (identifier) @name)])
  ]) @value
((assignment left: (pattern_list (attribute object: (identifier) @_self attribute: (identifier) @name))) @attribute
  (#eq? @_self "self"))

(import_statement name: (dotted_name) @import.root)
(import_statement name: (aliased_import name: (_) @import.module alias: (_) @import.alias))
(import_from_statement module_name: (_) @import.module name: (dotted_name) @import.name)
(import_from_statement
  module_name: (_) @import.module
  name: (aliased_import name: (_) @import.name alias: (_) @import.alias))
(import_from_statement module_name: (_) @import.all (wildcard_import))

(call function: [(identifier) @call (attribute attribute: (identifier) @call)])
(class_definition superclasses: (argument_list [(identifier) (attribute) (subscript)] @base))

(lambda) @scope
; As in `with_metaclass(Meta, Base)`.
((class_definition superclasses: (argument_list (call function: (_) @_maker arguments: (argument_list . (_) [(identifier) (attribute)] @base))))
  (#match? @_maker "with_metaclass$"))
