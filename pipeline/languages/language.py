"""`Language`: all that the parser and the code graph may know about a language."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple, Protocol

from .matches import Match, RunQuery
from .modules import ProjectFiles, find_by_file_name
from .routes import RouteRules
from .runners import FileToRun, Invocation


class Linking(Enum):
    """How one file reaches the names that another defines."""

    FILES = "it imports that file"
    NAMESPACES = "it shares or imports the namespace which that file declares"
    FOLDERS = "it shares or imports that file's folder"
    INCLUDES = "names are global, and it includes that file or its header"


class SymbolText(Protocol):
    """A definition, as a hook sees it."""

    @property
    def name(self) -> str: ...

    @property
    def path(self) -> str:
        """Its file's path in the index."""
        ...

    @property
    def preamble(self) -> bytes:
        """Its comments and decorators, and whatever else stands before its name."""
        ...

    @property
    def head(self) -> bytes:
        """The first few hundred bytes of its own syntax node."""
        ...

    @property
    def is_data(self) -> bool:
        """Whether it is a variable, a constant or a field."""
        ...

    @property
    def file_text(self) -> bytes: ...


class Component(NamedTuple):
    """What a single-file component defines besides its scripts: a function whose body is its template."""

    name: str
    start: int
    end: int
    # The components that its template spells in another way. For each tag, the name and the first offset.
    tags: dict[str, tuple[str, int]]


class Outline(NamedTuple):
    """A file without the parts that define nothing, and what a simpler reading has found in those parts."""

    # For the grammar. It has the file's length and lines.
    text: bytes
    # The start and end of each string or comment in the file, in order.
    texts: list[tuple[int, int]]
    # The same for each name that is called in what is left out.
    calls: list[tuple[int, int]]
    # The top-level values that are left out: the start and end of each, and those of its name.
    values: list[tuple[int, int, int, int]]


def is_title(name: str) -> bool:
    """Whether a name, or the last part of a qualified one, is the quoted title of a test or of a group of tests."""
    return name.endswith('"') and not name.endswith('""')  # C++ has `operator""`.


def has_title(symbol: SymbolText) -> bool:
    """An `is_test_case` for tests that are declared with a title, as in `it("adds up")`."""
    return is_title(symbol.name)


def _never(*_: object) -> bool:
    return False


def _first_path_part(module: str) -> str:
    return re.split(r"[./]", module)[0] or module


def _last_path_part(module: str) -> str:
    return module.rpartition("/")[2]


@dataclass(frozen=True, eq=False, kw_only=True)
class Language:
    """One language's declaration. Every field but `name` has a default, so state only what differs."""

    # --- Which files are in it

    name: str
    # Lower case, without the dot.
    suffixes: tuple[str, ...] = ()
    # Whole file names, interpreters on a #! line, and what people call the language. Lower case.
    other_names: tuple[str, ...] = ()
    # File names that may take any unknown suffix, as in `Dockerfile.dev`.
    stems: tuple[str, ...] = ()
    # Suffixes of another language. Such a file is in this one if `recognizes(text)`.
    shared_suffixes: tuple[str, ...] = ()
    recognizes: Callable[[str], bool] = _never

    # --- Parsing

    # Query files, relative to pipeline/languages. Without them or `read_matches`, it has no graph.
    queries: tuple[str, ...] = ()
    # Query files for its expressions, variables and types. Without them, its calls are matched by name only.
    reference_queries: tuple[str, ...] = ()
    # From a file's text to what the grammar is given, which has the same length and lines. It blanks what would
    # mislead the grammar.
    parsed_text: Callable[[bytes], bytes] = bytes
    # Takes the place of `parsed_text` for `queries`, where that saves much parsing.
    outline: Callable[[bytes], Outline] | None = None
    # For a file that is only partly code: the start and end of each other part, in order. Names there are text.
    text_spans: Callable[[bytes], list[tuple[int, int]]] | None = None
    # For a file that is itself a component: (path, text) -> what it defines.
    component: Callable[[str, bytes], Component] | None = None
    # For a format that can hold one of several languages: from a file's text to the declaration that fits it.
    dialect: "Callable[[bytes], Language] | None" = None
    # (text, a way to run `queries`) -> the file's matches. For what a query cannot say, or a grammar cannot parse.
    read_matches: Callable[[bytes, RunQuery], Iterable[Match]] | None = None
    # The grammar's name in tree-sitter-language-pack, where it differs from `name`.
    grammar: str = ""
    # For prose: from a file's lines to the line number and title of each heading.
    headings: Callable[[list[str]], Iterator[tuple[int, str]]] | None = None
    # How each of its web frameworks declares HTTP routes.
    routes: tuple[RouteRules, ...] = ()

    # --- Modules and imports

    linking: Linking = Linking.FILES
    # The language whose family this one joins. Members of a family can call each other.
    family_of: str = ""
    # (files, importer's path, module) -> the path of the module's file. None means a library, never a guess.
    find_module: Callable[[ProjectFiles, str, str], str | None] = find_by_file_name
    # For Linking.FOLDERS: (files, module) -> the module's folder, or None for a library.
    find_folder: Callable[[ProjectFiles, str], str | None] | None = None
    # The name that an import binds when it states none.
    default_alias: Callable[[str], str] = _last_path_part
    # Stems of files that are imported by their folder's name, such as `index`.
    folder_modules: tuple[str, ...] = ()
    # File suffixes that an import may spell out.
    import_suffixes: tuple[str, ...] = ()
    # A module that starts with one of these is never a library's.
    relative_prefixes: tuple[str, ...] = (".",)
    # `a.b` may be a module inside the module `a`.
    has_submodules: bool = False
    # A path may start with a module that was never imported.
    has_unimported_paths: bool = False
    # A module's default export can be imported under any name.
    has_default_exports: bool = False
    # From a module's path to that of the file which may declare more of its names, such as its types.
    declarations_path: Callable[[str], str | None] = lambda _: None
    # Names by which a file refers to its own exports.
    own_module_names: tuple[str, ...] = ()
    # What a module means depends on the importing file, and not only on its folder.
    resolves_modules_per_file: bool = False
    # (module, importer's code) -> whether the module is the importing file itself.
    is_own_module: Callable[[str, bytes], bool] = _never
    # For Linking.NAMESPACES: code in `a.b` sees the names of `a`.
    namespaces_nest: bool = True
    # For Linking.NAMESPACES: `@import.all` names a namespace, and not a file.
    wildcards_open_namespaces: bool = True
    # For Linking.INCLUDES: a header's declaration reaches a definition in a file that is not included.
    has_headers: bool = False
    # Whether the file at a path is there to be included, and is not compiled by itself.
    is_header: Callable[[str], bool] = _never
    # A function at the top level can be parsed alone, and no scope around it binds a name.
    functions_stand_alone: bool = False
    # Whether other files cannot use a top-level definition.
    is_file_private: Callable[[SymbolText], bool] = _never
    # Global names that belong to the language or its runtime.
    builtins: frozenset[str] = frozenset()
    # From a module to the package that a manifest would list it under. It is empty for the language's own library.
    package_of: Callable[[str], str] = _first_path_part
    # The names of the files that list a project's dependencies.
    dependency_files: tuple[str, ...] = ()
    # (the text of one that has the package's name, that name) -> whether it is a dependency from elsewhere.
    lists_dependency: Callable[[bytes, str], bool] = lambda manifest, package: True

    # --- Names

    # How else its users write a name: a pattern with the group `name`, and perhaps `owner`.
    spelling: re.Pattern[str] | None = None
    # `Total` and `TOTAL` are one name.
    ignores_case: bool = False
    # What a name may hold besides letters, digits and underscores.
    name_characters: bytes = b""

    # --- Expressions

    # What may begin a variable's name, besides a letter.
    sigils: bytes = b""
    # A name that is assigned anywhere in a scope is one variable throughout it.
    hoists_variables: bool = False
    # A field or variable may have the name of a method, and the brackets tell them apart.
    keeps_methods_apart: bool = False
    # Functions may share a name if their parameters differ.
    has_overloads: bool = False
    # A type may say that its objects can be passed for another's.
    converts_implicitly: bool = False
    # A call may give several values, and in `a, b = x` the first is `x` itself if it gives one.
    has_multiple_results: bool = False
    # `p[i]` is of the type that `p` points to.
    has_pointers: bool = False
    # Words that leave a type to be inferred.
    inferred_types: frozenset[str] = frozenset({"var", "auto", "let"})
    # Generic types of libraries whose objects have the members of their first type argument.
    transparent_types: frozenset[str] = frozenset()
    # A parameter that takes the remaining arguments states the type of one, and not of their array.
    rest_type_is_element: bool = True
    # To name a function is to call it.
    calls_without_parentheses: bool = False
    # Functions may be capitalized too, so a capital does not show that a library's name is a class.
    capitalizes_functions: bool = False
    # `x.f()`, for an unknown `x`, cannot mean a top-level function `f`.
    receiver_implies_member: bool = False
    # Whether a `@value` is a macro, so that calling it runs its own code.
    is_macro: Callable[[SymbolText], bool] = _never
    # Whether a function's name is a macro's argument. The macro may spell it otherwise, so no use resolves to it.
    is_named_by_macro: Callable[[SymbolText], bool] = _never

    # --- Classes

    # Words for the current object or class, and for its base.
    self_words: tuple[str, ...] = ("this",)
    super_words: tuple[str, ...] = ("super",)
    # The `self_words` are ordinary variables, which may be assigned or used outside a class.
    self_is_variable: bool = False
    # A method can name its class's members with no receiver.
    implicit_self: bool = False
    # How the anonymous functions begin that do not keep the `this` around them.
    own_this_prefixes: tuple[bytes, ...] = ()
    # Methods that run when their class is called, besides one that has the class's name.
    constructors: frozenset[str] = frozenset(
        {"__init__", "__new__", "constructor", "initialize", "__construct", "init"}
    )
    # In a class's body, its members are names like any other. Its methods do not see them.
    class_body_is_scope: bool = False
    # A member that a class lacks can only be a library's, if it extends a library's class.
    is_typed: bool = True
    # `new f()` makes an object whose class is the function `f`.
    functions_are_classes: bool = False
    # A base is also a field of its own name.
    embeds_bases: bool = False
    # A method may be added to a type from outside, to a library's too. It may be by stating its receiver as a
    # parameter, or by defining the class again.
    has_extensions: bool = False
    extends_by_parameter: bool = False
    reopens_classes: bool = False
    # How a static member begins, where an object's member may have the same name.
    static_prefixes: tuple[bytes, ...] = ()
    # `super` alone calls the method that the one around it overrides.
    super_calls_same_method: bool = False
    # Whether any class that has a type's methods may be passed for it.
    is_structural: Callable[[SymbolText], bool] = _never
    # A member of one of these can be used with no receiver.
    global_objects: tuple[str, ...] = ()
    # The name by which some languages of its family read a method as a property, or else nothing; and whether this
    # language is one of them.
    property_name_of: Callable[[SymbolText], str] = lambda _: ""
    reads_getters_as_properties: bool = False
    # The other names by which code reaches a member, such as those of a field's generated accessors.
    other_names_of: Callable[[SymbolText], list[str]] | None = None
    # Bases that add no members worth finding.
    plain_bases: frozenset[str] = frozenset({"object", "Object", "Generic", "Protocol", "ABC"})
    # A type's members may be defined outside the type's file.
    members_in_other_files: bool = True
    # A function inside a `@module` is a method of it.
    modules_own_methods: bool = False
    # A type implements an interface without saying so.
    has_implicit_interfaces: bool = False

    # --- Tests

    # Searched for in the path of a file with one of `suffixes`. roles.py has the conventions that all share.
    test_paths: re.Pattern[str] | None = None
    # Whether a definition is a test, wherever its file is.
    is_test_case: Callable[[SymbolText], bool] = _never
    # Whether a function supplies tests' parameters of its own name.
    is_fixture: Callable[[SymbolText], bool] = _never
    # (files, function, parameter) -> the paths in which that parameter's fixture may be, nearest first.
    fixture_files: Callable[[ProjectFiles, SymbolText, str], list[str]] | None = None
    # How to run a file of tests. None if its project does not show that.
    test_runner: Callable[[FileToRun], Invocation | None] | None = None

    # --- Entry points, for the map

    # Stems of files that usually start a program, besides `main`, `app` and the like.
    entry_files: tuple[str, ...] = ()
    # A package's manifest, and how to get from its text to the commands that it installs, with their targets.
    manifest: str = ""
    manifest_commands: Callable[[str], dict[str, str]] | None = None

    @property
    def family(self) -> str:
        """The name that it shares with the languages that it can call."""
        return self.family_of or self.name

    @property
    def is_parsed(self) -> bool:
        """Whether its files are parsed, and so have a place in the code graph."""
        return bool(self.queries or self.read_matches)

    @property
    def has_namespaces(self) -> bool:
        """Whether files share names by being in one namespace, be it declared or a folder."""
        return self.linking in (Linking.NAMESPACES, Linking.FOLDERS)

    def __repr__(self) -> str:
        return f"Language({self.name!r})"
