(comment) @comment
[(str_lit) (regex_lit)] @text

((list_lit . (sym_lit) @_form . (sym_lit name: (_) @package)) (#eq? @_form "ns"))
((list_lit . (sym_lit name: (_) @_form) . (sym_lit name: (_) @name)) @macro (#eq? @_form "defmacro"))
((list_lit . (sym_lit name: (_) @_form) . (sym_lit name: (_) @name)) @class (#any-of? @_form "defrecord" "deftype"))
((list_lit . (sym_lit name: (_) @_form) . (sym_lit name: (_) @name)) @interface (#any-of? @_form "defprotocol" "definterface"))
((list_lit . (sym_lit name: (_) @_form) . (sym_lit name: (_) @name)) @value (#any-of? @_form "def" "defonce"))
; Libraries name their own defining forms alike: deftest, defroutes.
((list_lit . (sym_lit name: (_) @_form) . (sym_lit name: (_) @name)) @function (#match? @_form "^def(?!ault|er|ined)"))
((list_lit . (sym_lit name: (_) @_form) (list_lit . (sym_lit name: (_) @name) . (vec_lit)) @signature)
  (#any-of? @_form "defprotocol" "definterface"))
((list_lit . (sym_lit name: (_) @_form) (list_lit . (sym_lit name: (_) @name) . (vec_lit)) @function)
  (#any-of? @_form "defrecord" "deftype"))

(list_lit . (sym_lit name: (_) @call))
(anon_fn_lit . (sym_lit name: (_) @call))
((list_lit . (sym_lit) @_form . (_) (sym_lit name: (_) @call)) (#any-of? @_form "->" "->>" "some->" "some->>"))
