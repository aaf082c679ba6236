(IDENTIFIER) @name
(STRINGLITERALSINGLE) @string

(SuffixExpr) @path
(FieldOrFnCall field_access: (_) @property) @step
(FieldOrFnCall function_call: (_) @property (FnCallArguments) @arguments) @step
(SuffixExpr (FnCallArguments) @step @arguments)
(ErrorUnionExpr (_) @of .) @same
(ParamType (ErrorUnionExpr) @of .) @same
(UnaryExpr left: (_) @of) @same
(FieldInit field_member: (_) @label)

(Block) @block
(ParamDecl parameter: (IDENTIFIER) @parameter (ParamType) @type)
(VarDecl variable_type_function: (IDENTIFIER) @variable ":" (ErrorUnionExpr) @type . "=")
(VarDecl variable_type_function: (IDENTIFIER) @variable "=" . (_) @value)
(ContainerField field_member: (IDENTIFIER) @field (ErrorUnionExpr) @type)
(_ variable: (IDENTIFIER) @variable)

(FnProto (ErrorUnionExpr) @returns .)
(AssignExpr . (_) @written . (AssignOp))
