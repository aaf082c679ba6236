[(comment) (haddock)] @comment
(string) @text
(pragma) @preamble

(header module: (_) @package)
(declarations
  [
    (function name: [(variable) @name (prefix_id (_) @name)])
    (function (infix operator: [(operator) @name (infix_id (_) @name)]))
    (bind name: [(variable) @name (prefix_id (_) @name)])
  ] @function)
(class_declarations
  [
    (function name: [(variable) @name (prefix_id (_) @name)])
    (function (infix operator: [(operator) @name (infix_id (_) @name)]))
    (bind name: [(variable) @name (prefix_id (_) @name)])
  ] @function)
(instance_declarations
  [
    (function name: [(variable) @name (prefix_id (_) @name)])
    (function (infix operator: [(operator) @name (infix_id (_) @name)]))
    (bind name: [(variable) @name (prefix_id (_) @name)])
  ] @function)
(declarations (signature name: [(variable) @name (prefix_id (_) @name)]) @signature)
(class_declarations (signature name: [(variable) @name (prefix_id (_) @name)]) @signature)
(class_declarations (signature names: (binding_list [(variable) @name @signature (prefix_id (_) @name) @signature])))
(foreign_import signature: (signature name: (_) @name)) @signature
(data_type name: (_) @name) @struct
(newtype name: (_) @name) @struct
(type_synomym name: (_) @name) @type
(type_family name: (_) @name) @type
(data_family name: (_) @name) @type
(class name: (_) @name) @interface
; An instance adds methods to its type.
(instance patterns: (type_patterns . [(name) @name (parens (apply constructor: [(name) @name (apply constructor: (name) @name)]))])) @extension
(data_constructor constructor: [(_ name: (constructor) @name) (infix operator: (_) @name)]) @attribute
(newtype_constructor name: (_) @name) @attribute
(gadt_constructor name: (_) @name) @attribute
(field (field_name (variable) @name)) @attribute
(pattern_synonym (equation synonym: [(constructor) @name (apply function: (constructor) @name)])) @value

(import module: (_) @import.all)
(instance name: (_) @base)

(apply function: [(variable) @call (qualified id: (variable) @call)])
(infix left_operand: [(variable) @call (qualified id: (variable) @call)] operator: (operator) @_operator (#any-of? @_operator "$" "." "<$>" ">>=" "=<<" ">=>"))
(infix operator: (operator) @_operator right_operand: [(variable) @call (qualified id: (variable) @call)] (#any-of? @_operator "." ">>=" ">>" ">=>"))
(match (infix operator: (infix_id (variable) @call)))
(exp [(variable) @call (qualified id: (variable) @call)])
(bind arrow: _ expression: [(variable) @call (qualified id: (variable) @call)])
