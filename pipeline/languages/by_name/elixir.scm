(comment) @comment
[(quoted_content) (atom) (keyword)] @text
((unary_operator operator: "@" operand: (call target: (identifier) @_attribute)) @preamble
  (#any-of? @_attribute "doc" "typedoc" "spec" "impl" "deprecated" "tag"))

((call target: (identifier) @_keyword (arguments . (alias) @name)) @module (#eq? @_keyword "defmodule"))
((call target: (identifier) @_keyword (arguments . (alias) @name)) @interface (#eq? @_keyword "defprotocol"))
((call target: (identifier) @_keyword (arguments . (alias) @name)) @extension (#eq? @_keyword "defimpl"))
((call
  target: (identifier) @_keyword
  (arguments
    .
    [
      (identifier) @name
      (call target: (identifier) @name)
      (binary_operator left: [(identifier) @name (call target: (identifier) @name)] operator: "when")
    ])) @function
  (#any-of? @_keyword "def" "defp" "defdelegate" "defguard" "defguardp" "defmacro" "defmacrop" "defn" "defnp")
  (#not-eq? @name "unquote"))
((call
  target: (identifier) @_keyword
  (arguments
    .
    [
      (binary_operator operator: _ @name)
      (unary_operator operator: _ @name)
      (binary_operator left: [(binary_operator operator: _ @name) (unary_operator operator: _ @name)] operator: "when")
    ])) @function
  (#any-of? @_keyword "def" "defp" "defmacro" "defmacrop")
  (#not-eq? @name "when"))
((call target: (identifier) @_keyword (arguments . (string) @title) (do_block)) @function
  (#any-of? @_keyword "test" "describe"))
((unary_operator
  operator: "@"
  operand: (call
    target: (identifier) @_keyword
    (arguments (binary_operator left: [(identifier) @name (call target: (identifier) @name)])))) @type
  (#any-of? @_keyword "type" "typep" "opaque"))
((unary_operator
  operator: "@"
  operand: (call
    target: (identifier) @_keyword
    (arguments
      (binary_operator
        left: [(identifier) @name (call target: (identifier) @name) (binary_operator left: (call target: (identifier) @name))])))) @signature
  (#any-of? @_keyword "callback" "macrocallback"))
((unary_operator operator: "@" operand: (call target: (identifier) @name)) @value
  (#not-match? @name "^((module|type)?doc|spec|impl|typep?|opaque|(macro)?callback|behaviour|derive|deprecated)$")
  (#not-match? @name "^((module)?tag|enforce_keys|optional_callbacks|(before_|after_)?compile|dialyzer)$"))
((call target: (identifier) @_keyword (arguments . (atom) @name)) @value
  (#any-of? @_keyword "defrecord" "defrecordp" "field" "belongs_to" "has_one" "has_many"))
((call target: (dot right: (identifier) @_keyword) (arguments . (atom) @name)) @value
  (#any-of? @_keyword "defrecord" "defrecordp"))
((call
  target: (identifier) @_keyword
  (arguments
    [(list [(atom) @name @value (keywords (pair key: (_) @name) @value)]) (keywords (pair key: (_) @name) @value)]))
  (#any-of? @_keyword "defstruct" "defexception"))

((call target: (identifier) @_keyword (arguments . (alias) @import.all)) (#any-of? @_keyword "import" "alias" "use" "require"))
((call target: (identifier) @_keyword (arguments (alias) @base)) (#eq? @_keyword "behaviour"))

; A specification's head, and an attribute, look like calls.
((call
  target: (identifier) @_keyword
  (arguments (binary_operator left: [(call target: (_) @label) (binary_operator left: (call target: (_) @label))])))
  (#eq? @_keyword "spec"))
(unary_operator operator: "@" operand: (call target: (identifier) @label))
((call target: [(identifier) @call (dot right: (identifier) @call)]) (#not-match? @call "^def(p|module|macrop?|struct)?$"))
(binary_operator operator: "|>" right: (identifier) @call)
(unary_operator operator: "&" operand: (binary_operator left: (identifier) @call operator: "/"))
