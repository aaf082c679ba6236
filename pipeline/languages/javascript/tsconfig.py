"""What tsconfig.json and jsconfig.json say about modules, with the configs that they extend and refer to."""

import posixpath
from collections import defaultdict
from typing import Any, NamedTuple

from ..modules import ProjectFiles, first_existing, join, per_request
from .paths import Alias, as_object, as_strings, package_folder, read_json, split_package

# Configs may extend each other in a circle.
_MAX_CONFIGS = 16


class TsConfig(NamedTuple):
    """One config's options, with paths as the index has them."""

    # From `paths` and `baseUrl`.
    aliases: list[Alias]
    # The folders that relative imports see as one.
    root_dirs: list[str]
    # Where its output goes, and the source folder that this mirrors, if stated.
    out_dirs: list[str]
    source_dirs: list[str]


@per_request
def configs_in(files: ProjectFiles, folder: str) -> list[TsConfig]:
    """The configs in a folder, and those that they refer to. The one with the plain name comes first."""
    paths = sorted(_paths_by_folder(files, "").get(folder, ()), key=len)
    for path in list(paths):
        references = read_json(files, path).get("references")
        for reference in references if isinstance(references, list) else ():
            # A folder is a project of its own, whose files find its config above them.
            named = as_strings(as_object(reference).get("path"))
            paths += [join(folder, each) for each in named if each.endswith(".json")]
    return [_read_config(files, path) for path in list(dict.fromkeys(paths))[:_MAX_CONFIGS]]


@per_request
def _paths_by_folder(files: ProjectFiles, _: str) -> dict[str, list[str]]:
    by_folder = defaultdict(list)
    for path in files.of_module("tsconfig", ".json") + files.of_module("jsconfig", ".json"):
        by_folder[posixpath.dirname(path)].append(path)
    return by_folder


def _read_config(files: ProjectFiles, path: str) -> TsConfig:
    options = _inherited_options(files, path)

    def placed(folder: str, written: str) -> str:
        if written.startswith("${configDir}"):
            return join(posixpath.dirname(path), written.replace("${configDir}", ".", 1))
        return join(folder, written)

    def folders(*names: str) -> list[str]:
        stated = (options[name] for name in names if name in options)
        return [placed(folder, each) for folder, value in stated for each in as_strings(value)]

    base_urls = folders("baseUrl")
    paths_folder, paths = options.get("paths", ("", {}))
    aliases = [
        Alias(pattern, placed(base_urls[0] if base_urls else paths_folder, target))
        for pattern, targets in as_object(paths).items()
        for target in as_strings(targets)
    ]
    aliases += [Alias("*", join(each, "*")) for each in base_urls]
    return TsConfig(aliases, folders("rootDirs"), folders("outDir", "declarationDir"), folders("rootDir"))


def _inherited_options(files: ProjectFiles, path: str) -> dict[str, tuple[str, Any]]:
    """Each compiler option's value, after the folder of the config that states it."""
    options: dict[str, tuple[str, Any]] = {}
    pending = [path]
    for _ in range(_MAX_CONFIGS):
        if not pending:
            break
        path = pending.pop()
        folder = posixpath.dirname(path)
        config = read_json(files, path)
        for name, value in as_object(config.get("compilerOptions")).items():
            options.setdefault(name, (folder, value))
        pending += filter(None, (_extended(files, folder, each) for each in as_strings(config.get("extends"))))
    return options


def _extended(files: ProjectFiles, folder: str, name: str) -> str | None:
    """The config that `extends` names, by its path or within a package of this repository."""
    if not name.startswith("."):
        package, inner = split_package(name)
        found = package_folder(files, package)
        if found is None:
            return None
        folder, name = found, inner
    base = join(folder, name)
    return first_existing(files, base, f"{base}.json", join(base, "tsconfig.json"))
