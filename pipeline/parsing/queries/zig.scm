[(line_comment) (doc_comment)] @preamble

(Decl (FnProto function: (IDENTIFIER) @name)) @function
(TestDecl [(STRINGLITERALSINGLE) (IDENTIFIER)] @name) @function
(Decl
  (VarDecl
    variable_type_function: (IDENTIFIER) @name
    (ErrorUnionExpr (SuffixExpr [(ContainerDecl) (ErrorSetDecl)])))) @struct
(Decl (VarDecl variable_type_function: (IDENTIFIER) @name)) @value
