"""The routes of Next.js, where a file's place under `app` or `pages` is its path."""

import posixpath
import re
from collections.abc import Callable, Iterator
from functools import partial

from ..modules import ProjectFiles, first_existing, folders_above, join
from ..routes import ANY_METHOD, HTTP_VERBS, RouteFact, RouteFile, RouteMatch, RouteName, RouteRules, span_of

_DEPENDENCY = re.compile(rb'"next"\s*:')
_BASE_PATH = re.compile(rb"""\bbasePath\s*:\s*['"](/[^'"\n]{0,200})['"]""")
_CONFIGS = ("next.config.js", "next.config.mjs", "next.config.ts", "next.config.cjs")
_INTERCEPTION = re.compile(r"\(\.{1,3}\)")


def _parts(path: str) -> list[str]:
    return posixpath.splitext(path)[0].split("/")


def _is_endpoint(path: str) -> bool:
    *folders, stem = _parts(path)
    return stem == "route" and "app" in folders


def _is_api_page(path: str) -> bool:
    return "/pages/api/" in f"/{path}"


def _is_page(path: str) -> bool:
    *folders, stem = _parts(path)
    return not _is_api_page(path) and ("pages" in folders or (stem == "page" and "app" in folders))


def _read_named_exports(exports: list[RouteMatch]) -> Iterator[RouteFact]:
    for export in exports:
        if export.verb.isupper() and export.verb.lower() in HTTP_VERBS:
            value = export.node("value")
            handlers = [*export.handler_names(value), export.written(export.captures["verb"][0])]
            yield RouteFact(RouteName(), "", export.at, [export.verb], handlers, body=span_of(value))


def _read_default_export(method: str, exports: list[RouteMatch]) -> Iterator[RouteFact]:
    # Two patterns match a function that is declared and exported at once.
    for export in [each for each in exports if each.verb == "default"][:1]:
        value = export.node("value")
        name = value.child_by_field_name("name") if value else None
        handlers = [export.written(name)] if name else export.handler_names(value)
        yield RouteFact(RouteName(), "", export.at, [method], handlers, body=span_of(value))


def _urls(files: ProjectFiles, path: str) -> list[str]:
    """The URL of a file, or none if it is not a route of a Next.js project."""
    # The folders that could be the project's, outermost first, each with the file's path inside it.
    roots = {
        root: _parts(path.removeprefix(root).lstrip("/").removeprefix("src/")) for root in folders_above(path)[::-1]
    }
    roots = {root: parts for root, parts in roots.items() if parts[0] in ("app", "pages")}
    stated = [root for root in roots if _config(files, root) or _lists_next(files, join(root, "package.json"))]
    # Any project may have a folder of pages. The other places say enough, unless a manifest says otherwise.
    likely = [
        root
        for root, parts in roots.items()
        if (parts[0] == "app" or parts[1:2] == ["api"]) and _may_use_next(files, root)
    ]
    for root in stated or likely:
        router, *parts = roots[root]
        segments = _app_segments(parts) if router == "app" else _page_segments(parts)
        if segments is not None:
            base = _BASE_PATH.search(_config(files, root))
            return ["/".join([base[1].decode(errors="replace") if base else "", *segments])]
    return []


def _config(files: ProjectFiles, root: str) -> bytes:
    return b"".join(files.read(join(root, name)) for name in _CONFIGS)


def _lists_next(files: ProjectFiles, manifest: str) -> bool:
    return _DEPENDENCY.search(files.read(manifest)) is not None


def _may_use_next(files: ProjectFiles, root: str) -> bool:
    """Whether the nearest manifest lists it, or there is none."""
    folders = folders_above(join(root, "package.json"))
    manifest = first_existing(files, *(join(folder, "package.json") for folder in folders))
    return manifest is None or _lists_next(files, manifest)


def _app_segments(parts: list[str]) -> list[str] | None:
    if not parts or parts[-1] not in ("page", "route"):
        return None
    if any(part.startswith("_") or _INTERCEPTION.match(part) for part in parts):
        return None
    # Groups and slots only arrange the files.
    return [part for part in parts[:-1] if not part.startswith(("(", "@"))]


def _page_segments(parts: list[str]) -> list[str] | None:
    if not parts or parts[-1].startswith("_") or parts[-1].endswith((".d", ".test", ".spec")):
        return None
    return parts[:-1] if parts[-1] == "index" else parts


def _rules(is_route: Callable[[str], bool], read: Callable[[list[RouteMatch]], Iterator[RouteFact]]) -> RouteRules:
    def may_be_in(file: RouteFile) -> bool:
        return ("app/" in file.path or "pages/" in file.path) and is_route(file.path)

    return RouteRules(query="javascript/nextjs.scm", may_be_in=may_be_in, read=read, prefixes_by_place=_urls)


NEXT_ROUTES = (
    _rules(_is_endpoint, _read_named_exports),
    _rules(_is_page, partial(_read_default_export, "GET")),
    _rules(_is_api_page, partial(_read_default_export, ANY_METHOD)),
)
