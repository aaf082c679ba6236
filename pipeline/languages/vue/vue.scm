; The Options API. What `default` owns becomes the component's, so `this.save` and a template's `save` reach it.
((export_statement
  "default" @owner
  value: [
    (object (pair key: (_) @_group value: (object [
      (method_definition name: (_) @name) @function
      (pair key: (_) @name value: [(arrow_function) (function_expression)]) @function
    ])))
    (_ arguments: (arguments (object (pair key: (_) @_group value: (object [
      (method_definition name: (_) @name) @function
      (pair key: (_) @name value: [(arrow_function) (function_expression)]) @function
    ])))))
  ])
  (#any-of? @_group "methods" "computed"))
(export_statement
  "default" @owner
  value: [
    (object (method_definition name: (_) @name) @function)
    (_ arguments: (arguments (object (method_definition name: (_) @name) @function)))
  ])

; A watcher is named after what it watches, and must not be taken for that.
((pair key: (_) @owner value: (object (method_definition name: (_) @name) @function))
  (#eq? @owner "watch"))
