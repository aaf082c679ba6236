"""Resolves the names that a file has at its top level: its own definitions, its imports, and its namespace."""

import posixpath
from collections.abc import Collection

from ..index import fold
from ..languages import Linking
from ..parsing import Import
from .headers import Headers
from .memo import Memo
from .source import Source, Symbol
from .store import SourceStore, StorePaths, mentioning
from .values import Defined, InstanceOf, Library, Module, Unlinked, Value, defined

_MAX_INCLUDE_DEPTH = 3
_MAX_MANIFESTS = 5


class Linker:
    """Follows names from one file to another, in each of the ways that `Linking` lists."""

    def __init__(self, store: SourceStore, memo: Memo, deleted: Collection[str]) -> None:
        self._deleted = deleted
        self._store = store
        self._paths = StorePaths(store)
        self._memo = memo
        self.headers = Headers(store, self._paths)
        self._module_files: dict[tuple[str, str, str], Source | None] = {}
        self._namespaces: dict[tuple[str, str, str], Defined | None] = {}

    def global_name(self, source: Source, name: str, namespace: str) -> Value:
        """The value of a name that no enclosing scope binds, used within `namespace`."""
        language = source.language
        if name in language.own_module_names:
            return Module(source, f"./{posixpath.basename(source.path)}")
        value = self._top_level(source, name)
        if value is None and language.component:  # A template names its component's members with no receiver.
            value = self._export(source, name) or self._member_of_export(source, name)
        if value is None and language.has_namespaces:
            value = self._in_visible_namespaces(source, name, namespace)
        if value is not None:
            return value
        if name in language.builtins:
            return Library(name)
        if language.linking is Linking.INCLUDES:
            return self.headers.resolve(source, name) if language.has_headers else self._through_includes(source, name)
        if language.has_unimported_paths:
            return Module(source, name)
        if language.linking is Linking.NAMESPACES and name[0].isupper():
            return Module(source, name)  # A namespace, or a library's type.
        return None

    def _top_level(self, source: Source, name: str) -> Value:
        """What the file itself defines or imports under the name."""
        return self._memo.answer(("top level", source, name), lambda: self._find_top_level(source, name))

    def _find_top_level(self, source: Source, name: str) -> Value:
        own = _own_definitions(source, name)
        imports = [each for each in source.imports_as(name) if each.module and not source.scope_around(each.at)]
        # An import beats a mere value: the value is the import itself, or a fallback such as `b = None`.
        is_weak = own is None or all(each.definition.kind == "value" for each in own.symbols)
        # It also beats the name that a component has from its file.
        if imports and (is_weak or source.language.component):
            return self.imported(source, imports)
        if own or source.language.linking is not Linking.FILES:
            return own
        for each in source.imports_as(""):
            if each.name == "*" and not source.scope_around(each.at):
                file = self.file_of(Module(source, each.module))
                if file and (value := self._export(file, name) or self._declared_beside(file, name)):
                    return value
        return None

    def fixture_for(self, function: Symbol, parameter: str) -> Symbol | None:
        """The fixture that fills this parameter of a test, or of another fixture."""
        fixture_files = function.language.fixture_files
        if fixture_files is None:
            return None
        for path in fixture_files(self._paths, function, parameter):
            file = function.source if path == function.path else self._store.at(path)
            for each in file.named(parameter) if file else ():
                if each != function and each.parent in (None, function.parent) and each.is_fixture:
                    return each
        return None

    # --- Imports and modules

    def imported(self, source: Source, imports: list[Import]) -> Value:
        """The value of the imports of one alias. Several are alternatives, as under `if WINDOWS:`."""
        values = [self._one_import(source, each) for each in imports]
        symbols = [symbol for value in values if isinstance(value, Defined) for symbol in value.symbols]
        return Defined(tuple(dict.fromkeys(symbols))) if symbols else values[0]

    def _one_import(self, source: Source, imported: Import) -> Value:
        if not imported.module:
            return self._top_level(source, imported.name) or self._registered_component(source, imported.name)
        if source.language.linking is Linking.NAMESPACES:
            namespace, _, last = imported.module.rpartition(".")
            found = self._in_namespace(source, namespace, last)
            if found and found.symbols[0].is_class:  # The module is a class, and the name a static member.
                return self._in_namespace(source, imported.module, imported.name) if imported.name else found
        module = Module(source, imported.module)
        return self.member_of_module(module, imported.name) if imported.name else module

    def _registered_component(self, source: Source, name: str) -> Defined | None:
        """The one component of this name in the user's language. A template can use it with no import."""
        if source.language.component is None:
            return None
        files = self._store.sources_defining(name, source.language)
        components = [_component_of(file) for file in files if file.language is source.language]
        named = [each for each in components if each and each.name == name]
        return defined(named) if len(named) == 1 else None

    def file_of(self, module: Module) -> Source | None:
        """The module's file. None if it is a library's."""
        importer = module.importer
        language = importer.language
        key = language.family, importer.path if language.resolves_modules_per_file else importer.folder, module.name
        if key not in self._module_files:
            path = language.find_module(self._paths, importer.path, module.name)
            self._module_files[key] = None if path is None else self._store.at(path)
        return self._module_files[key]

    def _folder_of(self, module: Module) -> str | None:
        find_folder = module.importer.language.find_folder
        return find_folder(self._paths, module.name) if find_folder else None

    def is_library(self, module: Module) -> bool:
        """Whether the module comes from outside the repository."""
        language = module.importer.language
        if language.linking is Linking.FOLDERS:
            return self._folder_of(module) is None
        if module.name.startswith(language.relative_prefixes):
            return False
        if language.has_submodules and self.file_of(Module(module.importer, module.name.partition(".")[0])):
            return False
        return self.file_of(module) is None

    def outside(self, module: Module, name: str) -> Library | Unlinked:
        """What a name means that comes from a module with no file: a library's, unless the repository may have it."""
        language = module.importer.language
        qualifier = ".".join(module.name.split(".")[-2:-1]) if language.has_submodules else None
        if language.linking in (Linking.NAMESPACES, Linking.INCLUDES):
            # An import states its namespace, so it is the bare names that may have been missed.
            root, dot, _ = module.name.partition(".")
            is_missed = name in self._deleted or (
                not dot and self.has_definition(root, module.importer, only_types=True)
            )
            # Java sees another language's top-level functions as members of a class that is named for their file.
            is_missed = is_missed or (bool(dot) and language.keeps_methods_apart and self._has_function(name, module))
            return Unlinked(name) if is_missed else Library(name)
        package = language.package_of(module.name)
        if not package:
            return Library(name)
        is_ours = self.may_be_ours(name) and not (self.is_library(module) and self._is_dependency(module, package))
        return Unlinked(name, qualifier) if is_ours else Library(name, is_standard=False)

    def may_be_ours(self, name: str) -> bool:
        return name in self._deleted or bool(self._memo.answer(("defined", name), lambda: self._is_defined(name)))

    def _is_defined(self, name: str) -> bool:
        return self._store.count("defines", fold(name)) > 0

    def has_definition(self, name: str, user: Source, only_types: bool = False) -> bool:
        """Whether any file that the user could call defines exactly this name."""

        def compute() -> bool:
            files = self._store.sources_defining(name, user.language) if self.may_be_ours(name) else ()
            named = (each for file in files for each in file.named(name) if each.definition.kind != "module")
            return any(not only_types or (each.is_type and each.parent is None) for each in named)

        return bool(self._memo.answer(("has definition", name, user.language.family, only_types), compute))

    def _has_function(self, name: str, module: Module) -> bool:
        language = module.importer.language
        files = self._store.sources_defining(name, language) if self.may_be_ours(name) else ()
        others = (file for file in files if file.language is not language)
        return any(each.parent is None and not each.is_type for file in others for each in file.named(name))

    def _is_dependency(self, module: Module, package: str) -> bool:
        """Whether a manifest lists the package, and none of the repository's folders is named for it."""

        def compute() -> bool:
            names = module.importer.language.dependency_files
            manifests = [self._store.file_at(path) for name in names for path in self._paths.ending_with(name)]
            folders = {posixpath.basename(posixpath.dirname(each.path)) for each in manifests if each}
            if not manifests or posixpath.basename(package) in folders or self._store.of_module(package):
                return False
            mentioning_it = set(self._store.ids(mentioning(package)))
            listing = [each for each in manifests if each and each.id in mentioning_it][:_MAX_MANIFESTS]
            is_listed = module.importer.language.lists_dependency
            return any(is_listed(self._store.load(each).code, package) for each in listing)

        return bool(self._memo.answer(("dependency", module.importer.language.family, package), compute))

    def member_of_module(self, module: Module, name: str) -> Value:
        """The value of `module.name`."""
        source = module.importer
        language = source.language
        if language.linking is Linking.FOLDERS:
            folder = self._folder_of(module)
            return self.outside(module, name) if folder is None else self._in_namespace(source, folder, name)
        submodule = Module(source, f"{module.name.removesuffix('.')}.{name}")
        if language.linking is Linking.NAMESPACES:
            return self._in_namespace(source, module.name, name) or submodule
        if language.is_own_module(module.name, source.code) and source.named(name):
            return self._top_level(source, name)
        file = self.file_of(module)
        if file is None:
            if name == "default":
                return module
            return submodule if language.has_submodules else self.outside(module, name)
        if name == "default":
            return self.default_export(file) or module
        if file is source and name in language.own_module_names:
            return module
        value = self._export(file, name)
        if value is None and language.has_submodules:
            return submodule if self.file_of(submodule) else None
        return value or self._member_of_export(file, name) or self._declared_beside(file, name)

    def _declared_beside(self, file: Source, name: str) -> Value:
        path = file.language.declarations_path(file.path)
        declarations = self._store.at(path) if path else None
        return declarations and (self._export(declarations, name) or self._member_of_export(declarations, name))

    def _export(self, file: Source, name: str) -> Value:
        """What other files get under the name. The file may export one of its own names under another."""
        renamed = [each for each in file.imports_as(name) if not each.module]
        return (self.imported(file, renamed) if renamed else None) or self._top_level(file, name)

    def default_export(self, file: Source) -> Value:
        """What the file exports as a whole, if anything."""
        return self._memo.answer(("default export", file), lambda: self._find_default_export(file))

    def _find_default_export(self, file: Source) -> Value:
        if component := _component_of(file):
            return _own_definitions(file, component.name)
        values = []
        for start, end in file.marks("exported").items():
            value = self._top_level(file, file.text(start, end))
            if isinstance(value, Module) and (inner := self.file_of(value)):
                value = self.default_export(inner) or value
            if isinstance(value, Defined) and start in file.marks("call"):  # It exports `new Name()`.
                value = InstanceOf(value.symbols[0])
            if value is not None:
                values.append(value)
        # In `var app = module.exports = function () {}`, the function says more than the variable.
        values.sort(key=lambda value: isinstance(value, Defined) and value.symbols[0].is_data)
        return values[0] if values else self._export(file, "default")

    def _member_of_export(self, file: Source, name: str) -> Value:
        """`function M.name()` in a file that exports `M`, or a name of a module that the file exports as its own."""
        # `...M` exports the members of `M` alone.
        exported = [file.text(*span).removeprefix("...") for span in file.marks("exported").items()]
        if component := _component_of(file):
            exported = [component.name, *filter(None, exported)]
        if members := defined([each for each in file.named(name) if _holder_of(each) in exported]):
            return members

        def from_modules() -> Value:
            modules = (value for each in exported if isinstance(value := self._top_level(file, each), Module))
            return next(
                filter(None, (self.member_of_module(each, name) for each in modules if self.file_of(each))), None
            )

        return self._memo.answer(("exported again", file, name), from_modules)

    # --- Namespaces, declared or by folder

    def _in_namespace(self, source: Source, namespace: str, name: str) -> Defined | None:
        language = source.language
        key = language.family, namespace, name
        if key not in self._namespaces:
            if language.linking is Linking.FOLDERS:
                files = self._store.sources_defining(
                    name, language, where=lambda path: posixpath.dirname(path) == namespace
                )
            else:
                files = self._store.sources_defining(name, language, beside=namespace.rpartition(".")[2])
            symbols = [each for file in files for each in file.named_in_namespace(name, namespace)]
            self._namespaces[key] = defined(symbols)
        return self._namespaces[key]

    def _in_visible_namespaces(self, source: Source, name: str, namespace: str) -> Value:
        if not self._store.defining(name, source.language):
            return None
        for visible in self._visible_namespaces(source, namespace):
            if found := self._in_namespace(source, visible, name):
                return found
        return None

    def _visible_namespaces(self, source: Source, namespace: str) -> list[str]:
        """The namespaces whose names need no qualifier within `namespace`, nearest first."""
        language = source.language
        wildcards = [each.module for each in source.imports_as("") if each.name == "*"]
        if language.linking is Linking.FOLDERS:
            folders = [self._folder_of(Module(source, each)) for each in wildcards]
            return [source.package, *(folder for folder in folders if folder is not None)]
        parts = namespace.split(".")
        visible = [".".join(parts[:length]) for length in range(len(parts), -1, -1)]
        if not language.namespaces_nest:
            visible = [each for each in visible if len(each) >= len(source.package)]
        if language.wildcards_open_namespaces:
            visible += wildcards
        return visible

    # --- Includes

    def _through_includes(self, source: Source, name: str) -> Defined | None:
        """The global definitions of the name in this file, or else those that its includes reach."""
        files = self._store.sources_defining(name, source.language)
        symbols = [each for file in files for each in file.named(name) if not each.is_member]
        if not symbols:
            return None
        if own := defined([each for each in symbols if each.source is source]):
            return own
        included = self._all_included(source)
        return defined([each for each in symbols if each.source in included])

    def _all_included(self, source: Source) -> set[Source]:
        """The file itself, and what it includes directly or through a few others."""
        included = {source}
        frontier = {source}
        for _ in range(_MAX_INCLUDE_DEPTH):
            frontier = {each for file in frontier for each in self._directly_included(file)} - included
            included |= frontier
        return included

    def _directly_included(self, source: Source) -> set[Source]:
        files = (self.file_of(Module(source, each.module)) for each in source.facts.imports)
        return {file for file in files if file}


def _own_definitions(source: Source, name: str) -> Defined | None:
    named = (each for each in source.named(name) if each.parent is None and not each.definition.owner)
    return defined([each for each in named if not source.language.is_named_by_macro(each)])


def _component_of(file: Source) -> Symbol | None:
    """The definition of the component that the file is, if it is one."""
    if file.language.component is None:
        return None
    places = {start for start, end in file.marks("exported").items() if start == end}
    return next((each for each in file.symbols() if each.definition.name_at in places), None)


def _holder_of(symbol: Symbol) -> str:
    """The name of the object, class or namespace that a definition is in."""
    return symbol.definition.owner or (symbol.parent.name if symbol.parent else "")
