"""The languages that Vectr knows, as a table."""

import re
from typing import NamedTuple


class Language(NamedTuple):
    name: str
    suffixes: str = ""
    # Files in queries/. A language with none is cut into line windows.
    queries: str = ""
    # Where the grammar's name in tree-sitter-language-pack differs from ours.
    grammar: str = ""
    # Whole file names, interpreters on a #! line, and what people call the language.
    other_names: str = ""


TEXT = Language("text", "txt")

LANGUAGES = (
    Language("python", "py pyi pyw", "python"),
    Language("javascript", "js jsx mjs cjs", "ecmascript javascript", other_names="node nodejs"),
    Language("typescript", "ts mts cts", "ecmascript typescript", other_names="deno"),
    Language("typescript", "tsx", "ecmascript typescript", grammar="tsx"),
    Language("go", "go", "go", other_names="golang"),
    Language("rust", "rs", "rust"),
    Language("java", "java", "java"),
    Language("c", "c h", "c"),
    Language("cpp", "cc cpp cxx c++ hh hpp hxx h++ ipp inl cu cuh", "c cpp"),
    Language("zig", "zig", "zig"),
    Language("csharp", "cs", other_names="c#"),
    Language("ruby", "rb rake gemspec", other_names="gemfile rakefile"),
    Language("php", "php"),
    Language("kotlin", "kt kts"),
    Language("swift", "swift"),
    Language("scala", "scala sc"),
    Language("lua", "lua"),
    Language("shell", "sh bash zsh", other_names="dash ksh"),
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
_CPP_ONLY = re.compile(r"^\s*(namespace\s+[\w:]*\s*\{|template\s*<|class\s+\w+[\w\s]*[:{]|public:)", re.MULTILINE)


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
