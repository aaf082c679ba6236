"""The languages that Vectr knows, as a table."""

import re
from enum import Enum
from functools import partial
from typing import NamedTuple


class Linking(Enum):
    """How one file reaches another's names."""

    FILES = "it imports that file"
    NAMESPACES = "it shares or imports that file's package"
    INCLUDES = "names are global, and it includes that file or its header"


class Language(NamedTuple):
    name: str
    suffixes: str = ""
    # Files in queries/. A language with none has no graph.
    queries: str = ""
    # Where the grammar's name in tree-sitter-language-pack differs from ours.
    grammar: str = ""
    # Whole file names, interpreters on a #! line, and what people call the language.
    other_names: str = ""
    linking: Linking = Linking.FILES
    # Languages of one family can call each other.
    family: str = ""
    # What stands between a receiver and its member.
    separators: str = ". ?."
    # Its words for the current object and for that object's base.
    selves: str = "this"
    supers: str = "super"
    # Whether a method can name its class's members with no receiver.
    implicit_self: bool = False
    # The framework whose `.routes.scm` query is run.
    routes: str = ""

    @property
    def kin(self) -> str:
        return self.family or self.name


TEXT = Language("text", "txt")
NOTEBOOK = Language("notebook", "ipynb", other_names="jupyter")

_ecmascript = partial(Language, family="javascript", separators=". ?. !.", routes="express")
_packaged = partial(Language, linking=Linking.NAMESPACES, implicit_self=True, separators=". ?. !. !!.")
_c_family = partial(Language, linking=Linking.INCLUDES, family="c", separators=". -> ::")

LANGUAGES = (
    Language("python", "py pyi pyw", "python", selves="self cls", routes="python"),
    _ecmascript("javascript", "js jsx mjs cjs", "ecmascript javascript jsx", other_names="node nodejs"),
    _ecmascript("typescript", "ts mts cts", "ecmascript typescript", other_names="deno"),
    _ecmascript("typescript", "tsx", "ecmascript typescript jsx", grammar="tsx"),
    Language("go", "go", "go", other_names="golang", linking=Linking.NAMESPACES, selves="", supers=""),
    Language("rust", "rs", "rust", separators=". ?. ::", selves="self Self", supers=""),
    _packaged("java", "java", "java", separators=". ::", routes="spring"),
    _c_family("c", "c h", "c", selves="", supers=""),
    _c_family("cpp", "cc cpp cxx c++ hh hpp hxx h++ ipp inl cu cuh", "c cpp", supers="", implicit_self=True),
    Language("zig", "zig", "zig", selves="self Self", supers="", implicit_self=True),
    _packaged("csharp", "cs", "csharp", other_names="c#", supers="base"),
    _packaged("ruby", "rb rake gemspec", "ruby", other_names="gemfile rakefile", separators=". &. ::", selves="self"),
    _packaged(
        "php", "php", "php", separators="-> ?-> :: \\", selves="$this self static", supers="parent", implicit_self=False
    ),
    _packaged("kotlin", "kt kts", "kotlin", family="java"),
    _packaged("swift", "swift", "swift", selves="self Self"),
    _packaged("scala", "scala sc", "scala", family="java"),
    Language("lua", "lua", "lua", separators=". :", selves="self", supers=""),
    Language(
        "shell", "sh bash zsh", "shell", "bash", "dash ksh", Linking.INCLUDES, separators="", selves="", supers=""
    ),
    NOTEBOOK,
    Language("markdown", "md mdx markdown"),
    Language("restructuredtext", "rst"),
    Language("dockerfile", "dockerfile", other_names="containerfile"),
    Language("make", "mk", other_names="makefile gnumakefile"),
    Language("cmake", "cmake", other_names="cmakelists.txt"),
    Language("css", "css scss sass less"),
    Language("dart", "dart"),
    Language("elixir", "ex exs"),
    Language("haskell", "hs"),
    Language("html", "html htm"),
    Language("ini", "ini cfg"),
    Language("json", "json jsonc jsonl"),
    Language("perl", "pl pm"),
    Language("powershell", "ps1 psm1"),
    Language("protobuf", "proto"),
    Language("sql", "sql"),
    Language("svelte", "svelte"),
    Language("terraform", "tf hcl"),
    Language("toml", "toml"),
    Language("vue", "vue"),
    Language("xml", "xml"),
    Language("yaml", "yml yaml"),
    TEXT,
)

_BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.suffixes.split()}
_BY_NAME = {name: each for each in reversed(LANGUAGES) for name in (each.name, *each.other_names.split())}
_INTERPRETER = re.compile(r"#!\s*\S*/(?:env\s+(?:-\S+\s+)*)?([a-z]+)")
_CPP_ONLY = re.compile(
    r"^[ \t]*(namespace\s++[\w:]*+\s*\{|template\s*<|class\s+\w[\w\s]{0,200}+[:{]|public:)", re.MULTILINE
)


def language_named(name: str) -> Language | None:
    """A language by any name that a person or a model might give it: `Python`, `py`, `.py`."""
    name = name.strip().lower().lstrip("*.")
    return _BY_NAME.get(name) or _BY_SUFFIX.get(name)


def language_of(path: str, text: str) -> Language:
    name = path.rpartition("/")[2].lower()
    stem, dot, suffix = name.rpartition(".")
    if suffix == "h" and _CPP_ONLY.search(text):
        return _BY_NAME["cpp"]
    if interpreter := not dot and _INTERPRETER.match(text):
        return language_named(interpreter[1]) or TEXT
    if stem == "dockerfile" and suffix not in _BY_SUFFIX:
        name = stem
    return _BY_NAME.get(name) or (_BY_SUFFIX.get(suffix) if dot else None) or TEXT


def graph_language(name: str) -> Language:
    return _BY_NAME[name]
