(FnProto (ErrorUnionExpr) @returns .)
(ParamDecl parameter: (IDENTIFIER) @variable)
(Statement (VarDecl variable_type_function: (IDENTIFIER) @variable))
