"""JavaScript's imports and exports in all their forms, and the configs that say which file a module is."""

import json

import pytest
from support.graph import located, shared_index
from vectr.pipeline.languages import language_of
from vectr.pipeline.parsing import chunk_definitions, extract_facts

LIB = "export function goal() {}\n"
CALL = "import { goal } from '%s';\nfunction use() { goal(); }"
DEFAULT = "import it from './lib';\nfunction use() { it(); }"
NAMED = "import { it } from './lib';\nfunction use() { it(); }"
REQUIRED = "const it = require('./lib');\nfunction use() { it(); }"
MEMBER = "const lib = require('./lib');\nfunction use() { lib.it(); }"
TAKEN = "const { it } = require('./lib');\nfunction use() { it(); }"
GOAL = "function goal() {}\n"

# The code of lib.js and of use.js. In each case `use` calls `goal`, which may be in inner.js.
FORMS = {
    "wrapped": (GOAL + "export default memo(goal);", DEFAULT),
    "wrapped twice": (GOAL + "export default withTheme(connect(props)(goal));", DEFAULT),
    "wrapped by a result": (GOAL + "function props() {}\nexport default compose(props)(goal);", DEFAULT),
    "wrapped in place": ("export default React.memo(function goal() {});", DEFAULT),
    "as default": (GOAL + "export { goal as default };", DEFAULT),
    "default passed on": ("export { goal as default } from './inner';", DEFAULT),
    "default renamed": ("export { default as it } from './whole';", NAMED),
    "renamed over a local": (GOAL + "function it() {}\nexport { goal as it };", NAMED),
    "default object": (GOAL + "export default { it: goal };", "import a from './lib';\nfunction use() { a.it(); }"),
    "namespace": ("export * as it from './inner';", "import { it } from './lib';\nfunction use() { it.goal(); }"),
    "instance": (
        "class Bus { goal() {} }\nexport default new Bus();",
        "import bus from './lib';\nfunction use() { bus.goal(); }",
    ),
    "whole function": ("module.exports = async function goal() {};", REQUIRED),
    "whole class": ("module.exports = class goal {};", REQUIRED),
    "whole name": (GOAL + "exports = module.exports = goal;", REQUIRED),
    "whole name, other order": (GOAL + "module.exports = exports = goal;", REQUIRED),
    "whole wrapped": (GOAL + "module.exports = plugin(goal, { name: 'a' });", REQUIRED),
    "whole passed on": ("module.exports = require('./whole');", REQUIRED),
    "members passed on": ("module.exports = require('./renames');", TAKEN),
    "member as whole": ("module.exports = require('./inner').goal;", REQUIRED),
    "pair": (GOAL + "module.exports = { other: 1, it: goal };", MEMBER),
    "required pair": ("module.exports = { it: require('./whole') };", MEMBER),
    "required member pair": ("module.exports = { it: require('./inner').goal };", TAKEN),
    "method": ("module.exports = { goal() {} };", "const a = require('./lib');\nfunction use() { a.goal(); }"),
    "spread": ("module.exports = { ...require('./renames') };", TAKEN),
    "spread name": ("const all = require('./renames');\nmodule.exports = { a: 1, ...all };", TAKEN),
    "assigned": (GOAL + "exports.it = goal;", TAKEN),
    "assigned in a wrapper": ("(function () {\n" + GOAL + "module.exports.it = goal;\n})();", TAKEN),
    "assigned a module": ("exports.it = require('./whole');", MEMBER),
    "merged": (GOAL + "Object.assign(module.exports, { it: goal });", TAKEN),
    "merged module": ("Object.assign(exports, require('./renames'));", TAKEN),
    "exports by another name": (
        "var app = exports = module.exports = {};\napp.goal = function () {};",
        "const { goal } = require('./lib');\nfunction use() { goal(); }",
    ),
    "own exports": ("", "exports.goal = function () {};\nfunction use() { module.exports.goal(); }"),
    "required member": (LIB, "const it = require('./lib').goal;\nfunction use() { it(); }"),
    "required default": ("", "const it = require('./whole').default;\nfunction use() { it(); }"),
    "required with a fallback": (LIB, "const { goal = null } = require('./lib');\nfunction use() { goal(); }"),
    "awaited": (LIB, "async function use() { const m = await import('./lib'); m.goal(); }"),
    "awaited names": (LIB, "async function use() { const { goal: it } = await import('./lib'); it(); }"),
    "awaited default": ("", "async function use() { const { default: it } = await import('./whole'); it(); }"),
    "awaited member": (LIB, "async function use() { const it = (await import('./lib')).goal; it(); }"),
    "then": (LIB, "function use() { import('./lib').then(m => m.goal()); }"),
    "then in brackets": (LIB, "function use() { import('./lib').then(function (m) { m.goal(); }); }"),
    "then names": (LIB, "function use() { import('./lib').then(({ goal }) => goal()); }"),
    "lazy": ("", "const It = lazy(() => import('./whole'));\nfunction use() { It(); }"),
    "lazy loader": (
        "",
        "const It = defineAsyncComponent({ loader: () => import('./whole') });\nfunction use() { It(); }",
    ),
    "lazy member": (LIB, "const It = dynamic(() => import('./lib').then(m => m.goal), {});\nfunction use() { It(); }"),
    "lazy as default": (
        LIB,
        "const It = lazy(() => import('./lib').then(m => ({ default: m.goal })));\nfunction use() { It(); }",
    ),
}
TYPED_FORMS = {
    "cast": (GOAL + "export default goal as Handler;", DEFAULT),
    "checked": (GOAL + "export default goal satisfies Handler;", DEFAULT),
    "wrapped and cast": (GOAL + "export default memo(goal) as Handler;", DEFAULT),
    "assigned export": (GOAL + "export = goal;", "import it = require('./lib');\nfunction use() { it(); }"),
    "assigned namespace": (
        "declare namespace lib { function goal(): void; }\nexport = lib;",
        "import { goal } from './lib';\nfunction use() { goal(); }",
    ),
    "augmented": ("export default function goal() {}", DEFAULT + "\ndeclare module 'it' {}"),
    "typed then": (LIB, "function use() { import('./lib').then(({ goal }: Lib) => goal()); }"),
}
BESIDE = {
    "inner": LIB,
    "whole": "export default function goal() {}",
    "renames": GOAL + "exports.it = goal;",
}


def package(**fields):
    return {"kit/package.json": json.dumps({"name": "NAME", **fields})}


def tsconfig(path="tsconfig.json", extends=None, **options):
    return {path: json.dumps({"extends": extends, "compilerOptions": options})}


# The module that app/use.ts imports, the file that this means, and the other files.
PLACES = {
    "imports": ("#db/a", "lib/db/a.js", {"package.json": '{"imports": {"#db/*": {"node": "./lib/db/*.js"}}}'}),
    "built imports": ("#a", "src/a.ts", {"package.json": '{"imports": {"#a": "./dist/a.js"}}'}),
    "exports": ("NAME", "kit/x/a.js", package(exports="./x/a.js")),
    "conditions": ("NAME", "kit/a.js", package(exports={"types": "./t.d.ts", "node": {"require": "./a.js"}})),
    "patterns": ("NAME/ui/a", "kit/parts/a.ts", package(exports={"./*": "./no/*", "./ui/*": ["./no", "./parts/*.ts"]})),
    "built exports": ("NAME/b", "kit/src/x/a.ts", package(exports={"./b": {"import": "./dist/esm/x/a.mjs"}})),
    "main": ("NAME", "kit/src/start.ts", package(main="dist/start.cjs.js") | {"kit/dist/start.cjs.js": LIB}),
    "types": ("NAME", "kit/src/start.ts", package(types="./lib/start.d.ts")),
    "source": ("NAME", "kit/code/a.js", package(source="code/a.js", main="bundle.js")),
    "bundled": ("NAME", "kit/src/index.ts", package(main="dist/kit.umd.js")),
    "out dir": (
        "NAME",
        "kit/ts/a.ts",
        package(main="js/a.js") | tsconfig("kit/tsconfig.json", outDir="js", rootDir="ts"),
    ),
    "deep": ("NAME/dist/x/a", "kit/src/x/a.ts", package()),
    "folder": ("../kit", "kit/start.js", package(main="start")),
    "linked": ("other", "kit/index.js", package() | {"package.json": '{"dependencies": {"other": "file:kit"}}'}),
    "extends": (
        "@x/a",
        "lib/a.ts",
        tsconfig(extends=["./conf/base"])
        | tsconfig("conf/base.json", "../tsconfig.json", paths={"@x/*": ["../lib/*"]}),
    ),
    "extends a package": (
        "@x/a",
        "lib/a.ts",
        tsconfig(extends="NAME/base.json")
        | package()
        | tsconfig("kit/base.json", paths={"@x/*": ["${configDir}/lib/*"]}),
    ),
    "references": (
        "x/a",
        "lib/x/a.ts",
        {"tsconfig.json": '{"references": [{"path": "./conf/web.json"}]}'}
        | tsconfig("conf/web.json", baseUrl="../lib"),
    ),
    "root dirs": ("./a", "made/a.ts", tsconfig(rootDirs=["app", "made"])),
    "vite": (
        "~ui/a",
        "src/ui/a.js",
        {"vite.config.ts": "x({ alias: { // it's\n '~ui': fileURLToPath(new URL('./src/ui', import.meta.url)) } })"},
    ),
    "vite list": (
        "ui/a",
        "src/ui/a.js",
        {"vite.config.js": "alias: [{ find: 'no' }, { find: /^ui\\//, replacement: '/src/ui/' }]"},
    ),
    "webpack": (
        "Ui/a",
        "src/ui/a.js",
        {
            "package.json": "{}",
            "conf/webpack.base.js": "const src = join(__dirname, '..', 'src')\nx = { alias: { Ui: join(src, 'ui') } }",
        },
    ),
    "webpack exact": ("ui", "src/a.js", {"webpack.config.js": "x = { alias: { ui$: `${__dirname}/src/a.js` } }"}),
    "webpack roots": ("x/a", "lib/x/a.js", {"webpack.config.js": "x = { modules: ['node_modules', resolve('lib')] }"}),
    "chained": ("b/a", "lib/a.js", {"vue.config.js": "c.resolve.alias.set('a', dir('no')).set('b', dir('lib'));"}),
    "assigned": ("b/a", "lib/a.js", {"next.config.js": "c.resolve.alias['b'] = path.resolve('lib')\nf('x', 1)"}),
    "rollup": ("b/a", "lib/a.js", {"rollup.config.mjs": "alias({ entries: [{ find: 'b', replacement: './lib' }] })"}),
    "babel": ("b/a", "lib/a.js", {".babelrc": '{"plugins": [["module-resolver", {"alias": {"b": "./lib"}}]]}'}),
    "jest": ("%/a", "lib/a.js", {"package.json": '{"jest": {"moduleNameMapper": {"^%/(.*)$": "<rootDir>/lib/$1"}}}'}),
    "deno": ("b/a.ts", "lib/a.ts", {"deno.json": '{"imports": {"b/": "./lib/"}}'}),
    "sveltekit": ("$lib/a", "src/lib/a.ts", {}),
    "nuxt": ("~~/server/a", "server/a.ts", {"nuxt.config.ts": "export default {}"}),
    "query": ("./a.ts?v=2", "app/a.ts", {}),
    "platform": ("./a", "app/a.ios.tsx", {}),
    "only declared": ("./a.js", "app/a.d.ts", {"app/a.js": "export {};"}),
    "declared": ("./a", "app/a.js", {"app/a.d.ts": "export function goal(): void;"}),
}
LIBRARIES = {
    "raw text": ("./a.ts?raw", "app/a.ts", {}),
    "mock": (
        "axios",
        "__mocks__/a.js",
        {"jest.config.js": "x = { moduleNameMapper: { '^axios$': './__mocks__/a.js' } }"},
    ),
    "malformed": (
        "b/a",
        "lib/a.js",
        {
            "package.json": '{"imports": 1, "exports": [[null]], "dependencies": []}',
            "tsconfig.json": '{"extends": 1, "references": [1], "compilerOptions": {"paths": {"*": 1}, "baseUrl": {}}}',
            "jsconfig.json": "[" * 5000,
            "vite.config.js": "alias: [{find: }, {" + "alias: { a: [ ( " * 500 + "alias",
        },
    ),
}


def folder_of(case):
    return case.replace(" ", "-").replace(",", "")


def all_files():
    for suffix, forms in (("js", FORMS), ("ts", FORMS | TYPED_FORMS)):
        for case, (lib, use) in forms.items():
            beside = {name: code for name, code in BESIDE.items() if f"./{name}" in lib + use}
            for name, code in (beside | {"lib": lib, "use": use}).items():
                yield f"{suffix}/{folder_of(case)}/{name}.{suffix}", code
    for case, (module, target, others) in (PLACES | LIBRARIES).items():
        for path, code in {"app/use.ts": CALL % module, target: LIB, **others}.items():
            yield f"places/{folder_of(case)}/{path}", code.replace("NAME", f"@shop/{folder_of(case)}")
    yield "factory/lib.js", GOAL + "export default createStore(goal);"
    yield "factory/use.js", DEFAULT
    yield "jobs.js", "exports.nightly = schedule('0 3', () => {});\nmodule.exports = { weekly: go(), ZONE: 'UTC' };"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    listing = "".join(f"--- {path}\n{code}\n" for path, code in all_files())
    return shared_index(tmp_path_factory.mktemp("modules"), listing)


def goals_called(project, path):
    """The files of the `goal` that `use` surely calls."""
    callees = project.call("trace", name=f"{path}::use", direction="callees")["callees"]
    others = [each["other"] for each in callees if each["resolved"]]
    return [each["file_path"].removeprefix(f"{project.root}/") for each in others if each["name"].endswith("goal")]


@pytest.mark.parametrize(
    ("suffix", "case"), [*(("js", each) for each in FORMS), *(("ts", each) for each in FORMS | TYPED_FORMS)]
)
def test_a_call_is_resolved_through_each_form_of_export_and_import(project, suffix, case):
    folder = f"{suffix}/{folder_of(case)}/"
    (found,) = goals_called(project, f"{folder}use.{suffix}")
    assert found.startswith(folder)


@pytest.mark.parametrize("case", PLACES)
def test_a_module_is_found_by_each_kind_of_config(project, case):
    folder = f"places/{folder_of(case)}"
    assert goals_called(project, f"{folder}/app/use.ts") == [f"{folder}/{PLACES[case][1]}"]


@pytest.mark.parametrize("case", LIBRARIES)
def test_a_module_is_not_guessed(project, case):
    assert goals_called(project, f"places/{folder_of(case)}/app/use.ts") == []


def test_a_factory_does_not_stand_for_its_argument(project):
    assert goals_called(project, "factory/use.js") == []


def test_an_export_that_is_computed_is_a_definition(project):
    assert located(project, "nightly") == ("exact", ["jobs.js:1"])
    assert located(project, "weekly") == ("exact", ["jobs.js:2"])
    assert located(project, "ZONE") == ("exact", ["jobs.js:2"])


@pytest.mark.parametrize(
    ("path", "code", "symbols"),
    [
        ("a.ts", "enum Tone { Low, High = 2 }", "Tone Tone.Low Tone.High"),
        ("a.js", "const { a, b: c, d = 1, ...e } = f(), [g] = h;", "a c d e g"),
        ("a.js", "const { a } = require('a'); function f() { const { b } = c, d = { e: f }; }", "f"),
        ("a.js", "const o = { a, b: c.d, e() {}, get f() {}, 'g': () => 1 };", "o o.a o.b o.e o.f o.g"),
        ("a.ts", "const o = { a: b } as const, p = Object.freeze({ c });", "o o.a p p.c"),
        ("a.js", "function bind(db) { A.prototype.db = db; const local = 1; }", "bind A.db"),
        ("a.js", "A.prototype.b = function* () {}; A.prototype.c = 1; A.D = class {};", "A.b A.c A.D"),
        ("a.ts", "declare const a: 1; declare function b(): 1; declare module 'c' { class D {} }", "a b D"),
        ("a.ts", "namespace a.b { export function f(x: 1): 1; export function f(x) {} }", "a b f f"),
        ("a.ts", "class A { constructor(private b?: B) {} }", "A A.constructor A.b"),
    ],
)
def test_definitions_are_read(path, code, symbols):
    facts, _ = extract_facts(language_of(path, code), code.encode(), [code])
    assert [each.symbol for each in facts.definitions] == symbols.split()


def test_the_entries_of_an_object_get_no_chunks():
    code = "const table = {\n" + "  key: [\n    1,\n    2,\n    3,\n  ],\n" * 300 + "};"
    lines = code.split("\n")
    facts, _ = extract_facts(language_of("a.js", code), code.encode(), lines)
    assert {chunk.symbol for chunk in chunk_definitions(lines, facts.definitions)} == {"table"}
