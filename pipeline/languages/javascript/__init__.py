"""JavaScript, with ES modules and CommonJS. TypeScript builds on this declaration."""

import json
import re

from ..language import Language, has_title
from ..runners import javascript_runner
from .express import EXPRESS_ROUTES
from .nest import NEST_ROUTES
from .nextjs import NEXT_ROUTES
from .paths import declarations_path
from .resolution import find_module

_UTILITY_TYPES = "Readonly Partial Required NonNullable Omit Pick Awaited Exclude Extract InstanceType"
_REMOTE_VERSION = re.compile(rb'\s*+:\s*+"(?!workspace:|file:|link:|\.)')
_NODE_MODULES = """
    assert buffer child_process cluster crypto dns events fs http http2 https module net os path process querystring
    readline stream timers tls tty url util vm worker_threads zlib"""
_BUILTINS = """
    Array Boolean Buffer Date Error JSON Map Math Number Object Promise Reflect RegExp Set String Symbol URL
    clearTimeout console document fetch parseFloat parseInt process require setInterval setTimeout"""


def _package_of(module: str) -> str:
    first, *rest = module.split("/")
    if first.startswith("node:") or first in _NODE_MODULES.split():
        return ""
    return "/".join([first, *rest[:1]]) if first.startswith("@") else first


def _lists_dependency(package_json: bytes, package: str) -> bool:
    entries = package_json.split(f'"{package}"'.encode())[1:]
    return any(_REMOTE_VERSION.match(each) for each in entries)


def _commands(package_json: str) -> dict[str, str]:
    package = json.loads(package_json)
    binaries = package.get("bin", {})
    commands = {package["name"]: binaries} if isinstance(binaries, str) else dict(binaries)
    if "main" in package:
        commands["main"] = package["main"]
    return commands


LANGUAGE = Language(
    name="javascript",
    suffixes=("js", "jsx", "mjs", "cjs", "es6", "jsm"),
    other_names=("node", "nodejs", "bun", "jakefile"),
    queries=("javascript/ecmascript.scm", "javascript/modules.scm", "javascript/javascript.scm", "javascript/jsx.scm"),
    reference_queries=(
        "javascript/ecmascript-references.scm",
        "javascript/references.scm",
        "javascript/jsx-references.scm",
    ),
    routes=(EXPRESS_ROUTES, NEST_ROUTES, *NEXT_ROUTES),
    find_module=find_module,
    default_alias=lambda _: "",
    declarations_path=declarations_path,
    own_module_names=("exports", "module"),
    folder_modules=("index",),
    import_suffixes=("js", "jsx", "mjs", "cjs"),
    has_default_exports=True,
    builtins=frozenset(_BUILTINS.split()),
    sigils=b"$",
    # Only an arrow function keeps the `this` around it.
    own_this_prefixes=(b"function", b"async function"),
    members_in_other_files=False,
    manifest="package.json",
    manifest_commands=_commands,
    is_test_case=has_title,
    hoists_variables=True,
    transparent_types=frozenset(
        "Readonly Partial Required NonNullable Omit Pick Awaited Exclude Extract InstanceType".split()
    ),
    rest_type_is_element=False,
    is_typed=False,
    functions_are_classes=True,
    has_extensions=True,
    package_of=_package_of,
    dependency_files=("package.json",),
    lists_dependency=_lists_dependency,
    test_runner=javascript_runner,
    static_prefixes=(b"static ", b"public static ", b"private static "),
    is_structural=lambda symbol: symbol.head.startswith((b"interface ", b"type ")),
    global_objects=("window", "globalThis", "global"),
)
