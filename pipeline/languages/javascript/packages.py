"""What a package.json says about modules, and the way back from a package's built files to their source."""

import posixpath
from collections.abc import Iterator

from ..modules import ProjectFiles, folders_above, join, per_request
from .paths import (
    Alias,
    alias_targets,
    as_object,
    as_strings,
    package_folder,
    read_json,
    script_at,
    split_package,
    without_output_suffix,
)
from .tsconfig import configs_in

_ENTRY_FIELDS = ("source", "module", "main", "svelte", "browser", "react-native", "types", "typings")
_OUTPUT_FOLDERS = frozenset({"dist", "build", "lib", "out", "output", "es", "esm", "cjs", "umd", "types", "typings"})
_FORMAT_FOLDERS = _OUTPUT_FOLDERS | {"commonjs", "module", "mjs", "node", "browser", "modern", "legacy", "src"}
_LOCAL_PROTOCOLS = ("file", "link", "portal")
_MAX_NESTED_CONDITIONS = 8


def _manifest(files: ProjectFiles, folder: str) -> dict:
    return read_json(files, join(folder, "package.json"))


@per_request
def package_around(files: ProjectFiles, folder: str) -> str | None:
    """The nearest folder with a package.json, from this one upwards."""
    return next((each for each in folders_above(join(folder, "_")) if files.exists(join(each, "package.json"))), None)


def in_own_package(files: ProjectFiles, importer: str, module: str) -> str | None:
    """The module's file, if it is in a package of this repository."""
    package, inner = split_package(module)
    folder = _folder_of(files, importer, package)
    if folder is None:
        return None
    exported = _first_file(files, folder, alias_targets(_exports(files, folder), f"./{inner}" if inner else "."))
    if exported or not inner:
        return exported or entry_of(files, folder)
    return _first_file(files, folder, [join("src", inner), inner, join("lib", inner)])


def _folder_of(files: ProjectFiles, importer: str, package: str) -> str | None:
    """A package's folder: the importer's own, one that it depends on by path, or any with that name."""
    own = package_around(files, posixpath.dirname(importer))
    if own is not None:
        manifest = _manifest(files, own)
        if manifest.get("name") == package:
            return own
        for field in ("dependencies", "devDependencies"):
            protocol, _, path = str(as_object(manifest.get(field)).get(package)).partition(":")
            if protocol in _LOCAL_PROTOCOLS:
                return join(own, path)
    return package_folder(files, package)


def entry_of(files: ProjectFiles, folder: str) -> str | None:
    """The file that is imported by a package's folder."""
    manifest = _manifest(files, folder)
    stated = [each for field in _ENTRY_FIELDS for each in as_strings(manifest.get(field))]
    return _first_file(files, folder, stated) or _first_file(files, folder, ["src", ".", "lib"])


def by_imports_field(files: ProjectFiles, importer: str, module: str) -> str | None:
    """The file of a module such as `#db`, by the `imports` of the importer's package."""
    folder = package_around(files, posixpath.dirname(importer))
    if folder is None:
        return None
    targets = alias_targets(_subpath_aliases(as_object(_manifest(files, folder).get("imports"))), module)
    in_packages = (in_own_package(files, importer, each) for each in targets if not each.startswith("."))
    paths = [each for each in targets if each.startswith(".")]
    return _first_file(files, folder, paths) or next(filter(None, in_packages), None)


@per_request
def _exports(files: ProjectFiles, folder: str) -> list[Alias]:
    exports = _manifest(files, folder).get("exports")
    has_subpaths = any(key.startswith(".") for key in as_object(exports))
    return _subpath_aliases(as_object(exports) if has_subpaths else {".": exports})


def _subpath_aliases(subpaths: dict) -> list[Alias]:
    return [
        Alias(f"{pattern}*", f"{target}*") if pattern.endswith("/") else Alias(pattern, target)
        for pattern, value in subpaths.items()
        for target in _targets(value, _MAX_NESTED_CONDITIONS)
    ]


def _targets(value: object, depth: int) -> Iterator[str]:
    """The paths under any conditions. Which of them hold is not known, so the general ones go first."""
    if isinstance(value, str):
        yield value
    elif depth and isinstance(value, list):
        for each in value:
            yield from _targets(each, depth - 1)
    elif depth and isinstance(value, dict):
        for condition in sorted(
            value, key=lambda each: (not each.endswith("source"), each not in ("import", "default"))
        ):
            yield from _targets(value[condition], depth - 1)


def _first_file(files: ProjectFiles, folder: str, targets: list[str]) -> str | None:
    """The first of a package's paths that leads to a file. Source goes before output, and that before declarations."""
    paths = [join(folder, each) for each in dict.fromkeys(targets)]
    declarations = None
    for path in paths:
        found = source_of(files, folder, path) or script_at(files, path)
        if found and ".d." not in posixpath.basename(found):
            return found
        declarations = declarations or found
    return declarations


def source_of(files: ProjectFiles, folder: str, path: str) -> str | None:
    """The file from which a path in a package's output is built: `src/main.ts` for `dist/esm/main.min.js`."""
    for base in _source_bases(files, folder, path):
        parent, name = posixpath.split(without_output_suffix(base))
        for each in dict.fromkeys([name, name.partition(".")[0]]):
            if found := script_at(files, join(parent, each)):
                return found
    return None


def _source_bases(files: ProjectFiles, folder: str, path: str) -> Iterator[str]:
    for config in configs_in(files, folder):
        for output in config.out_dirs:
            if path.startswith(f"{output}/"):
                for source in config.source_dirs or (join(folder, "src"), folder):
                    yield join(source, path[len(output) + 1 :])
    output, *parts = path[len(folder) :].lstrip("/").split("/")
    if output not in _OUTPUT_FOLDERS:
        return
    while True:
        yield from (join(folder, source, *parts) for source in ("src", "source", "src/lib"))
        if output in ("dist", "build", "out"):  # The others may be written by hand.
            yield from (join(folder, source, *parts) for source in ("lib", ""))
        if len(parts) < 2 or parts[0] not in _FORMAT_FOLDERS:
            return
        parts = parts[1:]
