; The methods that are made by a call, and so have no `def`.

(alias name: (_) @name) @signature

((call method: (identifier) @_maker arguments: (argument_list . [(simple_symbol) (string . (string_content) .)] @name)) @function
  (#any-of? @_maker "define_method" "define_singleton_method"))

; The first argument is the name.
((call !receiver method: (identifier) @_maker arguments: (argument_list . [(simple_symbol) (string . (string_content) .)] @name)) @signature
  (#eq? @_maker "alias_method"))
((call !receiver method: (identifier) @_maker arguments: (argument_list . (simple_symbol) @name)) @signature
  (#match? @_maker "^(has_many|has_one|belongs_to|has_and_belongs_to_many|has_(one|many)_attached|attribute|alias_attribute)$"))
((call !receiver method: (identifier) @_maker arguments: (argument_list . (simple_symbol) @name)) @signature
  (#match? @_maker "^(has_many|has_one|belongs_to|has_and_belongs_to_many|has_(one|many)_attached|attribute|alias_attribute)$")
  (#set! spelling "{}="))
; A `scope` of routes has no second argument, or has options there.
((call !receiver method: (identifier) @_maker arguments: (argument_list . (simple_symbol) @name . [(lambda) (call)])) @signature
  (#eq? @_maker "scope"))

; Every argument is a name.
((call
  method: (identifier) @_maker
  arguments: (argument_list [(simple_symbol) @name (string . (string_content) .) @name (splat_argument (_ [(bare_symbol) (bare_string)] @name))])) @signature
  (#match? @_maker "^((thread_)?[cm]?attr_(reader|accessor)|attr|class_attribute|config_accessor)$"))
((call
  method: (identifier) @_maker
  arguments: (argument_list [(simple_symbol) @name (string . (string_content) .) @name (splat_argument (_ [(bare_symbol) (bare_string)] @name))])) @signature
  (#match? @_maker "^((thread_)?[cm]?attr_(writer|accessor)|class_attribute|config_accessor)$")
  (#set! spelling "{}="))
((call !receiver method: (identifier) @_maker arguments: (argument_list (simple_symbol) @name) @_arguments) @signature
  (#eq? @_maker "delegate")
  (#not-match? @_arguments "\\bprefix(:| =>)"))
((call receiver: (_) @_class method: (identifier) @_maker arguments: (argument_list (simple_symbol) @name @signature))
  (#match? @_class "^(::)?(Struct|Data)$")
  (#any-of? @_maker "new" "define"))
((call receiver: (_) @_class method: (identifier) @_maker arguments: (argument_list (simple_symbol) @name @signature))
  (#match? @_class "^(::)?Struct$")
  (#eq? @_maker "new")
  (#set! spelling "{}="))

; Forwardable. The first argument is the target, and `def_delegator` may rename the method with a last one.
((call method: (identifier) @_maker arguments: (argument_list . (_) (simple_symbol) @name)) @signature
  (#match? @_maker "^def_(instance_|single_)?delegators$"))
((call method: (identifier) @_maker arguments: (argument_list (simple_symbol) @name .)) @signature
  (#match? @_maker "^def_(instance_|single_)?delegator$"))
