"""From an import's module to the repository's file. None means a library, never a guess."""

import contextlib
import posixpath
import re
import sys
from functools import cached_property, lru_cache

from ..index import module_name
from ..workspace import is_example, is_test, jsonc
from .source import Source
from .store import FileRow, Store

_SCRIPT_ENDINGS = (".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts", ".d.ts")
_SOURCE_FOLDERS = ("src", "lib", "lua")
_NPM_NAME = re.compile(rb'"name"\s*:\s*"([^"]+)"')
_CRATE_NAME = re.compile(rb'(?m)^name\s*=\s*"([^"]+)"')
_GO_MODULE = re.compile(rb"(?m)^module\s+(\S+)")


def _join(*parts: str) -> str:
    path = posixpath.normpath(posixpath.join(*parts)).strip("/")
    return "" if path == "." else path


def _ancestors(folder: str) -> list[str]:
    """The folder and those above it, nearest first, down to the empty path."""
    parts = folder.split("/") if folder else []
    return ["/".join(parts[:length]) for length in range(len(parts), -1, -1)]


@lru_cache(maxsize=64)
def _compiler_options(config: Source) -> dict:
    return jsonc.loads(config.code.decode())["compilerOptions"]


def _star_in(pattern: str, module: str) -> str | None:
    """What the `*` of a `paths` pattern stands for, or None if it does not match. TypeScript allows only one."""
    before, star, after = pattern.partition("*")
    if not star:
        return "" if pattern == module else None
    rest = module[len(before) :]
    return rest.removesuffix(after) if module.startswith(before) and rest.endswith(after) else None


def _aliased(config: Source, module: str) -> list[str]:
    """Where a tsconfig's `paths` and `baseUrl` send a module."""
    options = _compiler_options(config)
    targets = [
        target.replace("*", filling, 1)
        for pattern, targets in options.get("paths", {}).items()
        if (filling := _star_in(pattern, module)) is not None
        for target in targets
    ]
    targets += [module] if "baseUrl" in options else []
    return [_join(config.folder, options.get("baseUrl", "."), target) for target in targets]


class Modules:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._found: dict[tuple[str, str, str], Source | None] = {}

    def find(self, importer: Source, module: str) -> Source | None:
        kin = importer.language.kin
        key = kin, importer.path if kin == "rust" else importer.folder, module
        if key not in self._found:
            finders = {"python": self._python, "javascript": self._javascript, "rust": self._rust, "lua": self._lua}
            self._found[key] = finders.get(kin, self._by_file_name)(importer, module)
        return self._found[key]

    def _first(self, *paths: str) -> Source | None:
        return next(filter(None, map(self._store.at, paths)), None)

    def _ending_with(self, *endings: str) -> list[tuple[str, FileRow]]:
        """Each file whose path ends so, with the folder that the ending starts in."""
        return [
            (row.path[: -len(ending)].rstrip("/"), row)
            for ending in endings
            for row in self._store.of_module(module_name(ending), ending)
            if f"/{row.path}".endswith(f"/{ending}")
        ]

    def _nearest(self, importer: Source, found: list[tuple[str, FileRow]]) -> Source | None:
        def distance(each: tuple[str, FileRow]) -> tuple[int, int, str]:
            return -len(posixpath.commonpath([each[0], importer.folder])), len(each[0]), each[1].path

        return self._store.load((min(found, key=distance) if len(found) > 1 else found[0])[1]) if found else None

    def _python(self, importer: Source, module: str) -> Source | None:
        name = module.lstrip(".")
        top, path = name.partition(".")[0], name.replace(".", "/")
        if dots := len(module) - len(name):
            base = _join(importer.folder, *[".."] * (dots - 1), path)
            return self._first(_join(base, "__init__.py"), f"{base}.py", f"{base}.pyi")
        around = _ancestors(importer.folder)

        def is_import_root(root: str) -> bool:
            if self._store.at(_join(root, "__init__.py")):  # Inside a package, `import json` is not its json.py.
                return False
            if root in around:
                return root in ("", importer.folder) or top not in sys.stdlib_module_names
            is_installed = posixpath.basename(root) in _SOURCE_FOLDERS or self._store.at(
                _join(root, top, "__init__.py")
            )
            is_aside = is_test(f"{root}/") or is_example(f"{root}/")
            return bool(is_installed) and not is_aside and top not in sys.stdlib_module_names

        found = [each for each in self._ending_with(f"{path}.py", f"{path}/__init__.py") if is_import_root(each[0])]
        if not found and top == self._store.view.workspace.root.name and self._store.at("__init__.py"):
            inner = path.partition("/")[2]  # The workspace is itself the package.
            return self._first(_join(inner, "__init__.py"), f"{inner}.py")
        return self._nearest(importer, found)

    def _javascript(self, importer: Source, module: str) -> Source | None:
        if module.startswith("."):
            bases = [_join(importer.folder, module)]
        elif module.startswith(("@/", "~/")):  # The usual aliases for a package's own source folder.
            bases = self._by_tsconfig(importer, module)
            bases += [_join(each, source, module[2:]) for each in _ancestors(importer.folder) for source in ("src", "")]
        else:
            bases = [*self._by_tsconfig(importer, module), *self._in_own_package(module)]
        for base in bases:
            stem = re.sub(r"\.[cm]?jsx?$", "", base)  # TypeScript names its own files by their output.
            paths = [base, *(stem + ending for ending in _SCRIPT_ENDINGS)]
            paths += [_join(base, f"index{ending}") for ending in _SCRIPT_ENDINGS]
            rows = {row.path: row for row in self._store.of_module(module_name(f"{stem}.js"), stem)}
            rows |= {row.path: row for row in self._store.of_module(posixpath.basename(base), base)}
            if row := next((rows[path] for path in paths if path in rows), None):
                return self._store.load(row)
        return None

    def _by_tsconfig(self, importer: Source, module: str) -> list[str]:
        around = _ancestors(importer.folder)
        configs = self._store.of_module("tsconfig") + self._store.of_module("jsconfig")
        bases = []
        for row in sorted(configs, key=lambda row: -row.path.count("/")):
            if posixpath.dirname(row.path) in around:
                with contextlib.suppress(ValueError, KeyError, TypeError, AttributeError):
                    bases += _aliased(self._store.load(row), module)
        return bases

    def _in_own_package(self, module: str) -> list[str]:
        for name, folder in self._npm_packages.items():
            if f"{module}/".startswith(f"{name}/"):
                inner = module[len(name) + 1 :]
                return [_join(folder, source, inner) for source in ("src", "", "lib")]
        return []

    @cached_property
    def _npm_packages(self) -> dict[str, str]:
        return self._manifests("package.json", _NPM_NAME)

    @cached_property
    def _crates(self) -> dict[str, str]:
        named = self._manifests("Cargo.toml", _CRATE_NAME)
        return {name.replace("-", "_"): folder for name, folder in named.items()}

    @cached_property
    def _go_modules(self) -> dict[str, str]:
        return self._manifests("go.mod", _GO_MODULE)

    def _manifests(self, file_name: str, name_pattern: re.Pattern[bytes]) -> dict[str, str]:
        """The folder of each package that the repository itself holds, by its name."""
        sources = [self._store.load(row) for _, row in self._ending_with(file_name) if not is_test(row.path)]
        return {
            name[1].decode(errors="replace"): source.folder
            for source in sources
            if (name := name_pattern.search(source.code))
        }

    def _rust(self, importer: Source, module: str) -> Source | None:
        first, *rest = parts = module.split(".")
        stem = posixpath.basename(importer.path).removesuffix(".rs")
        own = importer.folder if stem in ("mod", "lib", "main") else _join(importer.folder, stem)
        if first == "crate":
            roots = (
                each
                for each in _ancestors(importer.folder)
                if self._first(_join(each, "lib.rs"), _join(each, "main.rs"))
            )
            base = _join(next(roots, importer.folder), *rest)
        elif first in self._crates and not self._store.at(_join(own, f"{first}.rs")):
            base = _join(self._crates[first], "src", *rest)
        else:
            base = _join(own, *({"super": "..", "self": "."}.get(part, part) for part in parts))
        return self._first(f"{base}.rs", *(_join(base, name) for name in ("mod.rs", "lib.rs", "main.rs")))

    def _lua(self, importer: Source, module: str) -> Source | None:
        path, around = module.replace(".", "/"), _ancestors(importer.folder)
        found = self._ending_with(f"{path}.lua", f"{path}/init.lua")
        return self._nearest(
            importer, [e for e in found if e[0] in around or posixpath.basename(e[0]) in _SOURCE_FOLDERS]
        )

    def _by_file_name(self, importer: Source, module: str) -> Source | None:
        """C's includes, Zig's imports, Ruby's requires and the shell's sources."""
        path = re.sub(r'^.*[$)}][\w"]*/', "", module.strip("<>"))
        if importer.language.name == "ruby":
            path = path.removesuffix(".rb") + ".rb"
        if "." not in posixpath.basename(path):
            return None
        beside = None if module.startswith("<") else self._store.at(_join(importer.folder, path))
        found = self._ending_with(path)
        if module.startswith("<"):
            found = [each for each in found if "/" in path or posixpath.basename(each[0]) == "include"]
        return beside or self._nearest(importer, found)

    def go_folder(self, module: str) -> str | None:
        for name, folder in sorted(self._go_modules.items(), key=lambda each: -len(each[0])):
            if f"{module}/".startswith(f"{name}/"):
                return _join(folder, module[len(name) + 1 :])
        return None
