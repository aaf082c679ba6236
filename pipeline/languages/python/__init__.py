"""Python, with pytest's fixtures, and the routes of Flask and FastAPI."""

import builtins
import posixpath
import re
import sys
import tomllib
from collections.abc import Iterator

from ..language import Language, SymbolText
from ..modules import SOURCE_FOLDERS, ProjectFiles, first_existing, folders_above, join, matches_ending_with, nearest
from ..roles import may_be_example, may_be_test
from ..routes import HTTP_VERBS, RouteFact, RouteMatch, RouteRules

_FIXTURE = re.compile(rb"@[\w.]*\bfixture\b")
_ROUTE_DECORATOR = re.compile(
    rb"@[\w.]+\.(?:(?:route|get|post|put|delete|head|options|api_route|websocket)\(|patch\(\s*['\"][/'\"])"
)
_ROUTE_CALLS = b"Blueprint register_blueprint APIRouter include_router FastAPI add_url_rule add_api_route"
_ROUTE_VERBS = HTTP_VERBS | {"route", "api_route", "websocket", "add_url_rule", "add_api_route"}


def _find_module(files: ProjectFiles, importer: str, module: str) -> str | None:
    name = module.lstrip(".")
    path = name.replace(".", "/")
    if dots := len(module) - len(name):
        base = join(posixpath.dirname(importer), *[".."] * (dots - 1), path)
        return first_existing(files, join(base, "__init__.py"), f"{base}.py", f"{base}.pyi")

    package, _, inner = path.partition("/")
    matches = matches_ending_with(files, f"{path}.py", f"{path}/__init__.py")
    matches = [each for each in matches if _is_import_root(files, each.root, importer, package)]
    workspace_is_the_package = package == files.root_name and files.exists("__init__.py")
    if not matches and workspace_is_the_package:
        return first_existing(files, join(inner, "__init__.py"), f"{inner}.py")
    return nearest(importer, matches)


def _is_import_root(files: ProjectFiles, root: str, importer: str, package: str) -> bool:
    """Whether the importer would find this top-level package in that folder."""
    if files.exists(join(root, "__init__.py")):  # Inside a package, `import json` is not its json.py.
        return False
    if root in ("", posixpath.dirname(importer)):
        return True
    if package in sys.stdlib_module_names:
        return False
    if root in folders_above(importer):
        return True
    is_installed = posixpath.basename(root) in SOURCE_FOLDERS or files.exists(join(root, package, "__init__.py"))
    return is_installed and not (may_be_test(f"{root}/") or may_be_example(f"{root}/"))


def _is_fixture(function: SymbolText) -> bool:
    return _FIXTURE.search(function.preamble) is not None


def _fixture_files(files: ProjectFiles, function: SymbolText, parameter: str) -> list[str]:
    """pytest fills the parameters of a test or a fixture from its own file, or from a conftest.py above it."""
    if not (function.name.startswith("test") or _is_fixture(function)):
        return []
    if b"parametrize" in function.preamble and parameter.encode() in function.preamble:
        return []
    conftests = files.of_module("conftest")
    above = [path for path in conftests if f"/{function.path}".startswith(posixpath.dirname(f"/{path}"))]
    return [function.path, *sorted(above, key=len, reverse=True)]


def _read_routes(calls: list[RouteMatch]) -> Iterator[RouteFact]:
    for call in calls:
        prefix = call.argument("url_prefix", "prefix")
        if call.verb in ("Blueprint", "APIRouter"):
            yield RouteFact(call.router, call.path(prefix), call.at)
        elif call.verb in ("register_blueprint", "include_router"):
            if child := call.argument("blueprint", "router", position=0):
                replaces = prefix is not None and call.verb == "register_blueprint"
                path = call.path(prefix)
                yield RouteFact(call.router, path, call.at, child=call.text(child), replaces_prefix=replaces)
        elif call.verb == "mount":
            if child := call.argument("app", position=1):
                path = call.path(call.argument("path", position=0))
                yield RouteFact(call.router, path, call.at, child=call.text(child))
        elif call.verb in _ROUTE_VERBS and (route := _route(call)):
            yield route


def _route(call: RouteMatch) -> RouteFact | None:
    argument = call.argument("rule", "path", position=0)
    if argument is None:
        return None
    path = call.path(argument)
    # `@mock.patch(target)` has the shape of a route, so `patch` needs a literal path.
    if path and not path.startswith("/" if call.verb == "patch" else ("/", "${")):
        return None

    if call.verb == "add_url_rule":
        handler = call.argument("view_func", position=2)
    else:
        handler = call.argument("endpoint", position=1)
    handler_at = handler.end_byte if handler and call.handler_at < 0 else call.handler_at
    if call.verb in HTTP_VERBS or call.verb == "websocket":
        methods = [call.verb.upper()]
    else:
        methods = call.methods("methods") or ["GET"]
    return RouteFact(call.router, path, call.at, methods=methods, handler_at=handler_at)


def _scripts(pyproject: str) -> dict[str, str]:
    return dict(tomllib.loads(pyproject)["project"]["scripts"])


LANGUAGE = Language(
    name="python",
    suffixes=("py", "pyi", "pyw"),
    queries=("python/python.scm",),
    reference_queries=("python/references.scm",),
    routes=RouteRules(
        query="python/routes.scm",
        read=_read_routes,
        calls=frozenset(_ROUTE_CALLS.split()),
        decorator=_ROUTE_DECORATOR,
    ),
    find_module=_find_module,
    folder_modules=("__init__",),
    has_submodules=True,
    builtins=frozenset(dir(builtins)),
    has_keyword_arguments=True,
    receiver_implies_member=True,
    self_words=("self", "cls"),
    self_is_variable=True,
    members_in_other_files=False,
    test_paths=re.compile(r"(^|/)conftest\.py$", re.IGNORECASE),
    is_fixture=_is_fixture,
    fixture_files=_fixture_files,
    entry_files=("__main__", "manage", "wsgi", "asgi"),
    manifest="pyproject.toml",
    manifest_commands=_scripts,
)
