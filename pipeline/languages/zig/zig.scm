[(line_comment) (doc_comment)] @comment
[(STRINGLITERALSINGLE) (LINESTRING)] @text

(Decl (FnProto function: (IDENTIFIER) @name)) @function
(TestDecl [(STRINGLITERALSINGLE) (IDENTIFIER)] @name) @function
(Decl
  (VarDecl
    variable_type_function: (IDENTIFIER) @name
    (ErrorUnionExpr (SuffixExpr [(ContainerDecl) (ErrorSetDecl)])))) @struct
(Decl (VarDecl variable_type_function: (IDENTIFIER) @name)) @value
(ContainerField field_member: (IDENTIFIER) @name) @attribute
; The grammar takes an enum's member for a field that has a type and no name.
((ContainerDecl
  (ContainerDeclType) @_container
  (ContainerField !field_member . (ErrorUnionExpr (SuffixExpr . (IDENTIFIER) @name .))) @attribute)
  (#match? @_container "enum|union"))
(ErrorSetDecl field_constant: (IDENTIFIER) @name @attribute)

((VarDecl
  variable_type_function: (IDENTIFIER) @import.alias
  (ErrorUnionExpr
    (SuffixExpr
      (BUILTINIDENTIFIER) @_import
      (FnCallArguments (ErrorUnionExpr) @import.module)
      (FieldOrFnCall field_access: (IDENTIFIER) @import.name)?)))
  (#eq? @_import "@import"))

(SuffixExpr variable_type_function: (IDENTIFIER) @call . (FnCallArguments))
(FieldOrFnCall function_call: (IDENTIFIER) @call)
