// Prints what the TypeScript compiler knows of the sources below the current folder. See ../references.py for the format.
// Its argument is the folder of the `typescript` package.
const ts = require(process.argv[2]);
const path = require("path");

const isTest = (name) => /__tests__|\.(test|spec)(-d)?\./.test(name);
const names = ts.sys.readDirectory(process.cwd(), [".ts", ".tsx"]).filter((name) => !isTest(name));
const program = ts.createProgram(names, {
  strict: true,
  target: ts.ScriptTarget.ESNext,
  module: ts.ModuleKind.ESNext,
  moduleResolution: ts.ModuleResolutionKind.Bundler,
  jsx: ts.JsxEmit.Preserve,
  types: [],
});
const checker = program.getTypeChecker();
const files = names.map((name) => program.getSourceFile(name));
// The symbol that each declaration belongs to, by a key.
const keys = new Map();

const print = (...fields) => console.log(fields.join("\t"));
const pathOf = (file) => path.relative(process.cwd(), file.fileName);
const bytesBefore = (file, position) => Buffer.byteLength(file.text.slice(0, position));

function placeOf(node) {
  const file = node.getSourceFile();
  return [pathOf(file), bytesBefore(file, node.getStart())];
}

function isInNamedType(node) {
  const wrappers = [ts.isTypeLiteralNode, ts.isUnionTypeNode, ts.isIntersectionTypeNode, ts.isParenthesizedTypeNode];
  let outer = node.parent;
  while (wrappers.some((is) => is(outer))) outer = outer.parent;
  return ts.isClassLike(outer) || ts.isInterfaceDeclaration(outer) || ts.isTypeAliasDeclaration(outer);
}

function kindOf(node) {
  if (ts.isParameter(node)) return ts.isParameterPropertyDeclaration(node, node.parent) && "field";
  if (ts.isClassDeclaration(node) || ts.isInterfaceDeclaration(node)) return "type";
  if (ts.isTypeAliasDeclaration(node) || ts.isEnumDeclaration(node)) return "type";
  if (ts.isFunctionDeclaration(node)) return "function";
  if (ts.isEnumMember(node)) return "field";
  const isVariable = ts.isVariableDeclaration(node) && ts.isVariableStatement(node.parent.parent);
  if (!isVariable && !((ts.isClassElement(node) || ts.isTypeElement(node)) && isInNamedType(node))) return false;
  return ts.isFunctionLike(node) || ts.isFunctionLike(node.initializer) ? "function" : "field";
}

function printDeclarations(node) {
  // What a block declares is local.
  if (ts.isBlock(node)) return;
  const name = ts.isConstructorDeclaration(node)
    ? node.getChildren().find((child) => child.kind === ts.SyntaxKind.ConstructorKeyword)
    : node.name && ts.isMemberName(node.name) && node.name;
  const kind = name && kindOf(node);
  if (kind) {
    // Overloads, accessors and merged declarations share a symbol.
    const key = placeOf(node.symbol.declarations[0]).join(":");
    keys.set(node, key);
    print("declaration", ...placeOf(name), key, kind, name.getText());
  }
  ts.forEachChild(node, printDeclarations);
}

function keysOf(symbol) {
  if (symbol && symbol.flags & ts.SymbolFlags.Alias) symbol = checker.getAliasedSymbol(symbol);
  return (symbol?.declarations ?? []).map((each) => keys.get(each)).filter(Boolean);
}

function symbolUsedBy(name) {
  const parent = name.parent;
  if (ts.isShorthandPropertyAssignment(parent) && parent.name === name) {
    return checker.getShorthandAssignmentValueSymbol(parent);
  }
  if (ts.isBindingElement(parent) && ts.isObjectBindingPattern(parent.parent)) {
    if ((parent.propertyName ?? parent.name) === name && !parent.dotDotDotToken) {
      return checker.getTypeAtLocation(parent.parent).getProperty(name.text);
    }
  }
  const symbol = checker.getSymbolAtLocation(name);
  return symbol?.declarations?.some((each) => each.name === name) ? undefined : symbol;
}

// The constructor that `new Name()` runs, and the member of an interface that an object's key fills.
function alternativesOf(name) {
  const parent = name.parent;
  const callee = ts.isPropertyAccessExpression(parent) && parent.name === name ? parent : name;
  if (ts.isNewExpression(callee.parent) && callee.parent.expression === callee) {
    return [keys.get(checker.getResolvedSignature(callee.parent)?.declaration)].filter(Boolean);
  }
  if (parent.name !== name || !ts.isObjectLiteralExpression(parent.parent)) return [];
  const type = checker.getContextualType(parent.parent);
  return (type?.isUnion() ? type.types : [type]).flatMap((each) => keysOf(each?.getProperty(name.text)));
}

function printReferences(node) {
  if (ts.isImportDeclaration(node) || ts.isExportDeclaration(node) || ts.isImportEqualsDeclaration(node)) {
    print("import", ...placeOf(node), bytesBefore(node.getSourceFile(), node.end));
  } else if (ts.isMemberName(node)) {
    // A member of a union has a declaration in each of its types.
    const [first, ...others] = new Set(keysOf(symbolUsedBy(node)));
    if (first) print("reference", ...placeOf(node), first);
    for (const key of [...others, ...alternativesOf(node)]) print("alternative", ...placeOf(node), key);
  } else {
    ts.forEachChild(node, printReferences);
  }
}

for (const file of files) print("file", pathOf(file), 0);
files.forEach(printDeclarations);
files.forEach(printReferences);
