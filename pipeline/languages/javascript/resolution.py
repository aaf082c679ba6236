"""Which file a JavaScript import means. Each kind of config has a file of its own beside this one."""

import posixpath
from collections.abc import Iterator

from ..modules import ProjectFiles, folders_above, join, per_request
from ..roles import may_be_test
from .bundlers import aliases_in
from .packages import by_imports_field, entry_of, in_own_package, package_around, source_of
from .paths import Alias, alias_targets, script_at
from .tsconfig import configs_in

# With these, a bundler gives a file's text, its address or a worker, and not its exports.
_ASSET_QUERIES = frozenset({"raw", "url", "worker", "sharedworker", "inline"})
# What these usually stand for. The config that says so is often generated, and so not indexed.
_USUAL_ALIASES = [
    *(Alias(f"{prefix}/*", target) for prefix in ("@", "~", "") for target in ("src/*", "*")),
    Alias("$lib", "src/lib"),
    Alias("$lib/*", "src/lib/*"),
]


def find_module(files: ProjectFiles, importer: str, module: str) -> str | None:
    """The file of a module, or None for a library's."""
    # Loaders stand before a path, and a query after it.
    module, _, query = module.rpartition("!")[2].partition("?")
    if not module or module.startswith("node:") or not _ASSET_QUERIES.isdisjoint(query.split("&")):
        return None
    if module.partition("/")[0] in (".", ".."):
        return _first_at(files, _relative_paths(files, importer, module))
    return (
        (by_imports_field(files, importer, module) if module.startswith("#") else None)
        or _first_at(files, _aliased_paths(files, importer, module))
        or in_own_package(files, importer, module)
    )


def _first_at(files: ProjectFiles, paths: Iterator[str]) -> str | None:
    return next(filter(None, (_file_at(files, path) for path in paths)), None)


@per_request
def _file_at(files: ProjectFiles, path: str) -> str | None:
    """The script at a path, the entry of the package there, or the source of what would be built there."""
    if found := script_at(files, path):
        return found
    package = package_around(files, path)
    if package is None:
        return None
    return entry_of(files, package) if package == path else source_of(files, package, path)


def _relative_paths(files: ProjectFiles, importer: str, module: str) -> Iterator[str]:
    path = join(posixpath.dirname(importer), module)
    yield path
    for folder in folders_above(importer):
        for config in configs_in(files, folder):
            for root in config.root_dirs:
                if not root or path.startswith(f"{root}/"):
                    yield from (join(other, path[len(root) :].lstrip("/")) for other in config.root_dirs)


def _aliased_paths(files: ProjectFiles, importer: str, module: str) -> Iterator[str]:
    """Where the configs above the importer send the module, the nearest config first."""
    folders = folders_above(importer)
    for folder in folders:
        for config in configs_in(files, folder):
            yield from map(join, alias_targets(config.aliases, module))
        # A test runner's config may put a mock in a library's place, but only for tests.
        targets = map(join, alias_targets(aliases_in(files, folder), module))
        yield from (each for each in targets if may_be_test(importer) or not may_be_test(each))
    for folder in folders:
        yield from (join(folder, each) for each in alias_targets(_USUAL_ALIASES, module))
