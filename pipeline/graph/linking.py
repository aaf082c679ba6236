"""What a file can name at its top level: its own definitions, its imports, and its namespace."""

import builtins
import posixpath
import re

from ..index import module_name
from ..parsing import Import, Linking
from .memo import Memo
from .modules import Modules
from .source import Source, Symbol
from .store import Store
from .values import Defined, Library, Module, Value, defined

_BUILT_IN = {
    "python": frozenset(dir(builtins)),
    "javascript": frozenset(
        """Array Boolean Buffer Date Error JSON Map Math Number Object Promise Reflect RegExp Set String Symbol URL
        clearTimeout console document fetch parseFloat parseInt process require setInterval setTimeout window""".split()
    ),
    "go": frozenset("append cap clear close copy delete len make max min new panic print println recover".split()),
    "lua": frozenset("assert error io ipairs math os pairs pcall print require string table tostring type".split()),
    "c": frozenset(["std"]),
}
_STATIC = re.compile(rb"(?:inline\s+)?static\b")


def is_file_private(symbol: Symbol) -> bool:
    is_c_file = symbol.source.language.kin == "c" and not posixpath.splitext(symbol.source.path)[1].startswith(".h")
    return is_c_file and not symbol.is_member and bool(_STATIC.match(symbol.source.code, symbol.definition.start))


class Linker:
    def __init__(self, store: Store, memo: Memo) -> None:
        self.store = store
        self.modules = Modules(store)
        self._memo = memo
        self._namespaces: dict[tuple[str, str, str], Defined | None] = {}

    def global_name(self, source: Source, name: str, namespace: str) -> Value:
        """A name that no enclosing scope binds, used within `namespace`."""
        value = self.top_level(source, name)
        language = source.language
        if value is None and language.linking is Linking.NAMESPACES:
            value = self._in_visible_namespaces(source, name, namespace)
        if value is not None:
            return value
        if name in _BUILT_IN.get(language.kin, ()):
            return Library()
        if language.linking is Linking.INCLUDES:
            named = (each for file in self.store.sources_defining(name, language) for each in file.named(name))
            return self.included(source, [each for each in named if not each.is_member])
        if language.name == "rust":
            return Library() if name[0].isupper() else Module(source, name)
        is_type = language.linking is Linking.NAMESPACES and language.name != "go" and name[0].isupper()
        return Module(source, name) if is_type else None

    def top_level(self, source: Source, name: str) -> Value:
        return self._memo.answer(("top level", source, name), lambda: self._look_up(source, name))

    def _look_up(self, source: Source, name: str) -> Value:
        own = defined([each for each in source.named(name) if each.parent is None and not each.definition.owner])
        imports = [each for each in source.imports_as(name) if not source.scope_at(each.at)]
        # `try: from a import b` with `except ImportError: b = None`, and Zig's `const b = @import(…)`.
        if own and not (imports and all(each.definition.kind == "value" for each in own.symbols)):
            return own
        if imports:
            return self.imported(source, imports)
        if source.language.linking is Linking.FILES:
            for each in source.imports_as(""):
                if each.name == "*" and not source.scope_at(each.at):
                    file = self.modules.find(source, each.module)
                    if file and (value := self.top_level(file, name)):
                        return value
        return None

    def imported(self, source: Source, imports: list[Import]) -> Value:
        """What imports of one alias give. Several are alternatives, as under `if WINDOWS:`."""
        values = [self._one_import(source, each) for each in imports]
        symbols = [symbol for value in values if isinstance(value, Defined) for symbol in value.symbols]
        return Defined(tuple(dict.fromkeys(symbols))) if symbols else values[0]

    def _one_import(self, source: Source, each: Import) -> Value:
        if not each.module:
            return self.top_level(source, each.name)
        module = self._module_or_class(source, each.module)
        if not each.name:
            return module
        if isinstance(module, Defined):  # Java's static imports.
            return self.in_namespace(source, each.module, each.name)
        return self.member_of_module(module, each.name)

    def _module_or_class(self, source: Source, name: str) -> Module | Defined:
        if source.language.linking is Linking.NAMESPACES and source.language.name != "go":
            found = self.in_namespace(source, *name.rpartition(".")[::2])
            if found and found.symbols[0].is_class:
                return found
        return Module(source, name)

    def member_of_module(self, module: Module, name: str) -> Value:
        source, language = module.importer, module.importer.language
        if language.name == "go":
            folder = self.modules.go_folder(module.name)
            return Library() if folder is None else self.in_namespace(source, folder, name)
        inner = Module(source, f"{module.name}{'' if module.name.endswith('.') else '.'}{name}")
        if language.linking is Linking.NAMESPACES:
            return self.in_namespace(source, module.name, name) or inner
        if language.name == "rust" and module.name == "super" and b"mod test" in source.code and source.named(name):
            return self.top_level(source, name)  # From a module that is written inline.
        file = self.modules.find(source, module.name)
        has_submodules = language.name in ("python", "rust")
        if file is None:
            return inner if has_submodules else Library()
        if name == "default":
            return self.default_export(file) or module
        value = self.top_level(file, name)
        if value is None and has_submodules:
            return inner if self.modules.find(source, inner.name) else None
        return value or self._on_exported_object(file, name)

    def default_export(self, file: Source) -> Value:
        names = [file.text(*span) for span in file.marks("exported").items()]
        return self.top_level(file, names[0] if names else "default")

    def _on_exported_object(self, file: Source, name: str) -> Value:
        """`function M.name()` in a file that exports `M`."""
        exported = {file.text(*span) for span in file.marks("exported").items()}
        return defined([each for each in file.named(name) if each.definition.owner in exported])

    def is_library(self, module: Module) -> bool:
        if module.importer.language.name == "go":
            return self.modules.go_folder(module.name) is None
        is_relative = module.name.startswith((".", "crate.", "super.", "self."))
        top = module.name.partition(".")[0] if module.importer.language.name in ("python", "rust") else module.name
        return not is_relative and not any(self.modules.find(module.importer, name) for name in {top, module.name})

    def in_namespace(self, source: Source, namespace: str, name: str) -> Defined | None:
        key = source.language.kin, namespace, name
        if key not in self._namespaces:
            if source.language.name == "go":
                files = self.store.sources_defining(
                    name, source.language, where=lambda path: posixpath.dirname(path) == namespace
                )
            else:
                files = self.store.sources_defining(name, source.language, beside=namespace.rpartition(".")[2])
            self._namespaces[key] = defined(
                [each for file in files for each in file.named_in_namespace(name, namespace)]
            )
        return self._namespaces[key]

    def _in_visible_namespaces(self, source: Source, name: str, namespace: str) -> Value:
        if not self.store.defining(name, source.language):
            return None
        visible = [source.package]
        wildcards = [each.module for each in source.imports_as("") if each.name == "*"]
        if source.language.name == "go":
            visible += [folder for each in wildcards if (folder := self.modules.go_folder(each)) is not None]
        else:
            parts = namespace.split(".")
            enclosing = [".".join(parts[:length]) for length in range(len(parts), -1, -1)]
            # Java's packages do not nest.
            visible = [each for each in enclosing if source.language.kin != "java" or len(each) >= len(source.package)]
            visible += wildcards if source.language.name != "ruby" else []
        return next(filter(None, (self.in_namespace(source, each, name) for each in visible)), None)

    def _included_by(self, source: Source) -> set[Source]:
        return set(filter(None, (self.modules.find(source, each.module) for each in source.facts.imports)))

    def included(self, source: Source, symbols: list[Symbol]) -> Defined | None:
        """Those in this file, in one that it includes, or that one of these declares."""
        if not symbols:
            return None
        reached, frontier = {source}, {source}
        for _ in range(3):
            frontier = {each for file in frontier for each in self._included_by(file)} - reached
            reached.update(frontier)
        stems = {module_name(file.path) for file in reached}

        def is_linked(symbol: Symbol) -> bool:
            if symbol.source in reached:
                return True
            is_declared = module_name(symbol.source.path) in stems or any(
                at in header.marks("label")
                for header in reached
                if header is source or header in self._included_by(symbol.source)
                for at in header.occurrences(symbol.definition.name)
            )
            return source.language.kin == "c" and is_declared and not is_file_private(symbol)

        return defined([each for each in symbols if each.source is source]) or defined(list(filter(is_linked, symbols)))
