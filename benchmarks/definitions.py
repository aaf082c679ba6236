"""Vectr's definitions against those of Universal Ctags, in the source of real packages, outside their tests.

A tag is found if Vectr has a definition of that name in that file, whose lines hold the tag's or are next to it.
Each language's row lists the kinds of tag that count. These never do:

- Locals, parameters and labels, and variables or type aliases that Ctags places in a function: nothing outside
  can name them.
- Names that Ctags makes up for anonymous functions and types: nobody can ask for them.
- Imports, `extern` variables and C's prototypes: they name what is defined elsewhere.
- Packages, namespaces and Rust's `mod` and `impl`: they group definitions, and many files repeat each.

Ctags guesses in some languages, and tags lines that define nothing. `_DECLARED_AS` sets those aside by the text of
their lines alone, whether or not Vectr has them, and each row says how many they were.

To list one language's misses: `python -m benchmarks.definitions ruby`.
"""

import argparse
import json
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from vectr.pipeline.languages import Role, language_named, language_of, path_hints
from vectr.pipeline.parsing import MAX_PARSED_BYTES, Definition, TooSlowError, extract_facts
from vectr.pipeline.text import split_lines

from .corpora import DJANGO, Corpus
from .results import Row

_TARGETS = {"functions and types": 0.99, "fields and constants": 0.97}
_NEARBY_LINES = 1
_FUNCTION_SCOPES = frozenset({"function", "func", "method", "singletonMethod", "generator", "getter", "setter"})
# The tools spell names differently: `operator ==` and `operator==`, `@size` and `size`, `IList.Add` and `Add`.
_SPELLING = re.compile(r"[\s@$#`]|^[\w.]+\.(?=\w)")


# Ctags names these with the rest of their selector, their parameters or their fields: `move:to:`, `Box{T}`, `Just a`.
_NAME_ENDS_AT = {"ObjectiveC": ":", "Julia": "{", "Elm": " "}


class Subject(NamedTuple):
    """A language as Ctags names it, the kinds of tag that count, and the packages to measure."""

    ctags_name: str
    functions_and_types: str
    fields_and_constants: str
    corpora: tuple[Corpus, ...]


def _debian(package: str, version: str, subfolder: str = "usr") -> Corpus:
    return Corpus(package, "debian", package, version, subfolder)


def _debian_source(package: str, version: str) -> Corpus:
    return Corpus(package, "debian-source", package, version)


def _npm(package: str, version: str, subfolder: str) -> Corpus:
    return Corpus(package, "npm", package, version, f"package/{subfolder}")


# By Vectr's name for the language.
SUBJECTS = {
    "python": Subject(
        "Python",
        "class function member",
        "variable",
        (DJANGO, Corpus("sqlalchemy", "pypi", "sqlalchemy", "2.0.36", "*/lib")),
    ),
    "javascript": Subject(
        "JavaScript",
        "class function generator method getter setter",
        "constant variable field",
        (_npm("axios", "1.15.0", "lib"), _npm("mongoose", "8.8.0", "lib")),
    ),
    "typescript": Subject(
        "TypeScript",
        "class interface enum alias function generator method",
        "constant variable property enumerator",
        (_npm("rxjs", "7.8.1", "src"), _npm("mobx", "6.13.5", "src")),
    ),
    "go": Subject(
        "Go",
        "func methodSpec struct interface type talias",
        "const var member",
        (_debian("golang-github-gin-gonic-gin-dev", "1.8.1-1"), _debian("golang-github-spf13-cobra-dev", "1.6.1-1")),
    ),
    "rust": Subject(
        "Rust",
        "function method macro struct enum interface typedef",
        "constant variable field enumerator",
        (_debian("librust-tokio-dev", "1.24.2-1"), _debian("librust-nix-dev", "0.26.1-3")),
    ),
    "java": Subject(
        "Java",
        "class interface enum annotation method",
        "field enumConstant",
        (_debian_source("libcommons-lang3-java", "3.12.0-2+deb12u1"), _npm("react-native", "0.72.17", "ReactAndroid")),
    ),
    "c": Subject(
        "C",
        "function struct union enum typedef",
        "macro variable member enumerator",
        (_debian_source("libuv1", "1.44.2-1+deb12u1"), _debian_source("curl", "7.88.1-10+deb12u15")),
    ),
    "cpp": Subject(
        "C++",
        "function class struct union enum typedef",
        "macro variable member enumerator",
        (_debian_source("leveldb", "1.23-4"), _debian("libpoco-dev", "1.11.0-3+deb12u1")),
    ),
    "csharp": Subject(
        "C#",
        "class struct interface enum method",
        "field property event enumerator",
        (Corpus("pythonnet", "pypi", "pythonnet", "3.0.5"), _npm("react-native-windows", "0.57.2", "ReactWindows")),
    ),
    "ruby": Subject(
        "Ruby",
        "class module method singletonMethod alias",
        "constant accessor",
        (_debian("ruby-rack", "2.2.22-0+deb12u1"), _debian("ruby-activerecord", "2:6.1.7.10+dfsg-1~deb12u4")),
    ),
    "php": Subject(
        "PHP",
        "class interface trait function",
        "define variable",
        (_debian("php-twig", "3.5.1-1+deb12u3"), _debian("php-symfony-console", "5.4.53+dfsg-0+deb12u1")),
    ),
    "kotlin": Subject(
        "Kotlin",
        "class interface object typealias method",
        "constant variable",
        (_debian_source("kotlinx-coroutines", "1.0.1-2"), _npm("expo-modules-core", "1.12.26", "android")),
    ),
    "lua": Subject("Lua", "function", "", (_debian("lua-penlight", "1.13.1-3"), _debian("luarocks", "3.8.0+dfsg1-1"))),
    "shell": Subject("Sh", "function alias", "", (_debian("bats", "1.8.2-1"), _debian("git-extras", "6.5.0-1"))),
    "clojure": Subject("Clojure", "function", "", (_debian_source("core-async-clojure", "1.5.648-1"),)),
    "cmake": Subject("CMake", "function macro", "variable option target project", (_debian("cmake-data", "3.25.1-1"),)),
    "elisp": Subject(
        "EmacsLisp",
        "function macro subst inline derivedMode minorMode",
        "variable const custom face group alias varalias error",
        (_debian("elpa-magit", "3.3.0-2"),),
    ),
    "elixir": Subject(
        "Elixir",
        "function macro guard delegate operator callback protocol type",
        "record",
        (_debian_source("elixir-lang", "1.14.0.dfsg-2"),),
    ),
    "elm": Subject("Elm", "function port type alias", "constructor", (_npm("elm-review", "2.13.5", "template"),)),
    "erlang": Subject("Erlang", "function record type", "macro", (_debian_source("erlang-cowlib", "1.3.0-3"),)),
    "fortran": Subject(
        "Fortran",
        "function subroutine program type",
        "variable component enumerator method",
        (Corpus("camb", "pypi", "camb", "2.0.5"),),
    ),
    "haskell": Subject("Haskell", "function type", "constructor", (_debian_source("xmonad", "0.17.1-1"),)),
    "julia": Subject(
        "Julia", "function macro struct type", "constant field", (Corpus("juliacall", "pypi", "juliacall", "0.9.37"),)
    ),
    "make": Subject("Make", "target", "macro", (_debian_source("lz4", "1.9.4-1"),)),
    "matlab": Subject("MatLab", "function class", "", (_debian("matlab2tikz", "1.1.0-8"),)),
    "objective-c": Subject(
        "ObjectiveC",
        "interface implementation protocol method class function struct enum typedef",
        "property field macro",
        (_npm("react-native", "0.72.17", "React"),),
    ),
    "ocaml": Subject(
        "OCaml",
        "function val type class method Exception",
        "var Constructor RecordField",
        (_debian("ocaml", "4.13.1-4"),),
    ),
    "perl": Subject("Perl", "subroutine", "constant", (_debian("libmojolicious-perl", "9.31+dfsg-1"),)),
    "powershell": Subject("PowerShell", "function", "", (Corpus("ansible-core", "pypi", "ansible-core", "2.19.15"),)),
    "protobuf": Subject(
        "Protobuf",
        "message enum service rpc",
        "field enumerator oneof",
        (_debian("libprotobuf-dev", "3.21.12-3+deb12u1"),),
    ),
    "r": Subject("R", "function", "globalVar", (_debian_source("r-cran-shiny", "1.7.4+dfsg-2+deb12u1"),)),
    "sql": Subject(
        "SQL",
        "table view function procedure trigger package",
        "field index",
        (_debian("postgresql-15-partman", "4.7.2-1"), _debian("icinga2-ido-mysql", "2.13.6-2+deb12u2")),
    ),
}

# Ctags loses its place in arrow functions and generics, and then takes locals and objects' keys for globals.
_SCRIPT_GLOBAL = r"^(export |declare )*(const|let|var)\b(?!.*\brequire\()"
# A tag of these kinds counts only if its line matches. NAME stands for the tag's name.
_DECLARED_AS = {
    # `<<-` assigns to a variable of an enclosing function or object.
    ("r", "globalVar"): r"^(?!.*<<-)",
    # It tags the variables of a `let`, which are indented.
    ("elm", "function"): r"^NAME\b",
    # It tags keywords, and the types of fields.
    ("haskell", "function"): r"^\s*(?!(class|infix[lr]?|newtype) )[^\s,{]",
    # It tags prototypes and forward declarations, and takes a block's parameter or result for its name.
    ("objective-c", "function"): r"^(?!.*;\s*$|\w*(EXTERN|extern))",
    ("objective-c", "protocol"): r"^(?!.*;)",
    ("objective-c", "typedef"): r"\bNAME\s*;|\(\W*NAME\)\s*\(",
    ("objective-c", "property"): r"^(?!.*\(\^)",
    ("javascript", "constant"): _SCRIPT_GLOBAL,
    ("javascript", "variable"): _SCRIPT_GLOBAL,
    ("javascript", "field"): r"^\s*(static )?#?NAME\s*(=|;|$)",
    ("typescript", "constant"): _SCRIPT_GLOBAL,
    ("typescript", "variable"): _SCRIPT_GLOBAL,
    ("typescript", "property"): r"^(?!\s*(const|let|var) )",
    # A construct signature has no name.
    ("typescript", "method"): r"^(?!\s*new\b)",
    # It takes the last parameter before `=>`, and a constraint's type, for members.
    ("csharp", "field"): r"^(?!.*\bNAME\))",
    ("csharp", "property"): r"^(?!.*\bwhere\b)",
    ("csharp", "class"): r"\bclass NAME\b",
    # It takes the macro in `OPTION(NAME, 1),` for the name.
    ("c", "enumerator"): r"\bNAME\b(?!\()",
    # It does not see that a closure is a function, and so tags its locals.
    ("php", "variable"): r"^\$NAME\b|\b(public|protected|private|var)\b",
    # It tags any use of a prototype, names `a.b = function` after `a`, and calls what a module exports `exports`.
    ("javascript", "method"): r"^(?!.*\.prototype\.NAME(?!\s*=))",
    ("javascript", "class"): r"^(?!.*\bNAME[.\[]|module\.NAME = )",
    ("javascript", "function"): r"^(?!\s*(module\.NAME = |[\w.]*\bNAME[.\[]))",
    # A name that is made at run time.
    ("ruby", "method"): r"^(?!.*(def |define_method.{1,2})\S*#\{)",
    ("ruby", "singletonMethod"): r"^(?!.*def \S*#\{)",
    # It takes the key of `KEY => value` for a constant.
    ("ruby", "constant"): r"NAME\s*=(?![>=~])",
    # It tags each lambda, by its first parameter.
    ("kotlin", "method"): r"\bfun\b[^(]*\bNAME`?\s*\(|\bfun\b.*\.NAME\(",
    # It tags any line that holds both `=` and `function`.
    ("lua", "function"): r"\bfunction\s+[\w.:]*NAME\s*\(|NAME\W*=\s*function\b",
}


class Tag(NamedTuple):
    """A definition that Ctags reports."""

    path: str
    line: int
    name: str
    kind: str
    line_text: str


class Comparison(NamedTuple):
    """The outcome for one package."""

    # Each tag that counts, and whether Vectr has it.
    found: dict[Tag, bool]
    set_aside: list[Tag]


def rows() -> Iterator[Row]:
    version = subprocess.run(["ctags", "--version"], capture_output=True, text=True, check=True).stdout
    yield Row("definitions are compared with", "", version.partition(",")[0])
    for language, subject in SUBJECTS.items():
        for corpus in subject.corpora:
            yield _row(language, corpus, compare(language, corpus))


def _row(language: str, corpus: Corpus, comparison: Comparison) -> Row:
    subject = SUBJECTS[language]
    results = []
    holds = True
    groups = (subject.functions_and_types, subject.fields_and_constants)
    for (group, target), kinds in zip(_TARGETS.items(), groups, strict=True):
        if found := [is_found for tag, is_found in comparison.found.items() if tag.kind in kinds.split()]:
            results.append(f"{sum(found) / len(found):.1%} of {len(found):,} {group}")
            holds &= sum(found) >= target * len(found)
    if comparison.set_aside:
        results.append(f"{len(comparison.set_aside):,} tags set aside")
    targets = "; ".join(f"≥ {target:.0%}" for target in _TARGETS.values())
    return Row(
        f"definitions in {corpus.name} ({language})", targets, "; ".join(results), holds and bool(comparison.found)
    )


def compare(language: str, corpus: Corpus) -> Comparison:
    """Run both tools on one package."""
    root = corpus.fetch()
    texts = _source_files(language, root)
    definitions = {path: _definitions_by_name(path, text) for path, text in texts.items()}
    comparison = Comparison(found={}, set_aside=[])
    for tag in _tags(SUBJECTS[language], root, texts):
        declaration = _DECLARED_AS.get((language, tag.kind), "").replace("NAME", re.escape(tag.name))
        if re.search(declaration, tag.line_text):
            namesakes = definitions[tag.path][_SPELLING.sub("", tag.name)]
            if tag.kind == "alias":  # It drops the last character of Ruby's `empty?` and `save!`.
                namesakes = namesakes + definitions[tag.path][f"{tag.name}?"] + definitions[tag.path][f"{tag.name}!"]
            comparison.found[tag] = any(
                each.first - _NEARBY_LINES <= tag.line <= each.last + _NEARBY_LINES for each in namesakes
            )
        else:
            comparison.set_aside.append(tag)
    return comparison


def _source_files(name: str, root: Path) -> dict[str, str]:
    """The text of each file in the language, or with a suffix that it shares, that is no test."""
    language = language_named(name)
    assert language is not None
    texts = {}
    for file in sorted(root.rglob("*")):
        path = file.relative_to(root).as_posix()
        if file.is_symlink() or not file.is_file() or file.stat().st_size > MAX_PARSED_BYTES:
            continue
        if Role.TEST in path_hints(path).possible_roles:
            continue
        text = file.read_bytes().decode("utf-8-sig", errors="replace")
        taken_for = language_of(path, text)
        if taken_for.name == name or (file.suffix[1:] in language.shared_suffixes and taken_for.is_parsed):
            texts[path] = text
    return texts


def _definitions_by_name(path: str, text: str) -> dict[str, list[Definition]]:
    by_name = defaultdict(list)
    try:
        facts, _ = extract_facts(language_of(path, text), text.encode(), split_lines(text))
    except TooSlowError:
        return by_name
    for definition in facts.definitions:
        by_name[_SPELLING.sub("", definition.name)].append(definition)
    return by_name


def _tags(subject: Subject, root: Path, texts: dict[str, str]) -> Iterator[Tag]:
    lines = {path: text.split("\n") for path, text in texts.items()}
    options = ["--options=NONE", "--output-format=json", "--fields=+nKE", "--extras=-{anonymous}", "--sort=no"]
    command = ["ctags", *options, f"--language-force={subject.ctags_name}", "-L", "-", "-f", "-"]
    output = subprocess.run(command, input="\n".join(texts).encode(), cwd=root, capture_output=True, check=True).stdout
    for tag in map(json.loads, output.splitlines()):
        is_local = tag.get("scopeKind") in _FUNCTION_SCOPES
        is_data = tag.get("kind") in subject.fields_and_constants.split()
        if is_local and (is_data or tag.get("kind") == "typedef"):
            continue
        if is_data or tag.get("kind") in subject.functions_and_types.split():
            name = tag["name"].partition(_NAME_ENDS_AT.get(subject.ctags_name, "\n"))[0]
            yield Tag(tag["path"], tag["line"], name, tag["kind"], lines[tag["path"]][tag["line"] - 1])


def main() -> None:
    parser = argparse.ArgumentParser(description="List the tags that Vectr misses in one language.")
    parser.add_argument("language", choices=SUBJECTS)
    parser.add_argument("--corpus", help="only the corpus of this name")
    parser.add_argument("--set-aside", action="store_true", help="list the tags that were set aside instead")
    options = parser.parse_args()
    for corpus in SUBJECTS[options.language].corpora:
        if options.corpus not in (None, corpus.name):
            continue
        comparison = compare(options.language, corpus)
        misses = [tag for tag, is_found in comparison.found.items() if not is_found]
        for tag in comparison.set_aside if options.set_aside else misses:
            print(f"{tag.path}:{tag.line}: {tag.kind} {tag.name}: {tag.line_text.strip()[:100]}")
        row = _row(options.language, corpus, comparison)
        print(f"{row.measure}: {row.result}")


if __name__ == "__main__":
    main()
