"""The languages that have definitions, and calls that are matched by name.

Each is a row here, and a query beside it. readers.py adds what a query cannot say. The grammars of SQL, Groovy, Make
and Objective-C fail on much real code, so those have scanners.
"""

import re
from dataclasses import replace
from typing import Any

from ..language import Language, Linking, has_title
from ..runners import dart_runner, elixir_runner, jvm_runner
from . import groovy, make, matlab, objective_c, readers, spellings, sql


def _row(name: str, suffixes: str, other_names: str = "", **fields: Any) -> Language:
    """A language with the query NAME.scm, in which a bare name may mean any member."""
    usual = Language(
        name=name,
        suffixes=tuple(suffixes.split()),
        other_names=tuple(other_names.split()),
        queries=(f"by_name/{name}.scm",),
        implicit_self=True,
        modules_own_methods=True,
        is_test_case=has_title,
    )
    return replace(usual, **fields)


LANGUAGES = (
    _row("clojure", "clj cljs cljc", "bb", spelling=spellings.CLOJURE, name_characters=b"-?!*<>"),
    _row(
        "cmake",
        "cmake",
        "cmakelists.txt",
        parsed_text=readers.plain_cmake_brackets,
        import_suffixes=("cmake",),
        ignores_case=True,
    ),
    _row("dart", "dart", read_matches=readers.read_dart, test_runner=dart_runner, import_suffixes=("dart",)),
    _row("elisp", "el", "emacs-lisp .emacs", spelling=spellings.WHOLE_NAME, name_characters=b"-/*"),
    _row(
        "elixir",
        "ex exs",
        read_matches=readers.read_elixir,
        test_runner=elixir_runner,
        spelling=spellings.WITH_ARITY,
        name_characters=b"?",
    ),
    _row("elm", "elm", read_matches=readers.read_clauses),
    _row(
        "erlang",
        "erl hrl escript",
        read_matches=readers.read_clauses,
        import_suffixes=("hrl",),
        test_paths=re.compile(r"_SUITE\.erl$"),
        spelling=spellings.WITH_ARITY,
    ),
    _row(
        "fortran",
        "f90 f95 f03 f08 f f77 for ftn",
        parsed_text=readers.free_form_fortran,
        spelling=spellings.FORTRAN,
        ignores_case=True,
    ),
    _row("graphql", "graphql graphqls gql"),
    _row(
        "groovy",
        "groovy gradle gvy jenkinsfile",
        "jenkinsfile",
        stems=("jenkinsfile",),
        queries=(),
        read_matches=groovy.read,
        linking=Linking.NAMESPACES,
        family_of="java",
        namespaces_nest=False,
        test_paths=re.compile(r"[a-z0-9](Tests?|Spec|IT)\.groovy$"),
        test_runner=jvm_runner,
    ),
    _row(
        "haskell",
        "hs hsc",
        "runghc runhaskell",
        read_matches=readers.read_haskell,
        test_paths=re.compile(r"(Spec|[a-z0-9]Tests?)\.hs$"),
        spelling=spellings.OPERATOR,
        name_characters=b"'",
    ),
    _row(
        "julia",
        "jl",
        read_matches=readers.read_julia,
        import_suffixes=("jl",),
        test_paths=re.compile(r"runtests\.jl$"),
        spelling=spellings.WITH_SIGIL,
    ),
    _row(
        "make",
        "mk mak",
        "makefile gnumakefile",
        stems=("makefile",),
        queries=(),
        read_matches=make.read,
        import_suffixes=("mk",),
        spelling=spellings.WHOLE_NAME,
        name_characters=b"-.",
    ),
    _row(
        "matlab", "", "octave", shared_suffixes=("m",), recognizes=matlab.recognizes, parsed_text=matlab.without_octave
    ),
    _row(
        "objective-c",
        "m mm",
        "objc objectivec objective-c++",
        shared_suffixes=("h",),
        recognizes=objective_c.recognizes,
        grammar="cpp",
        queries=objective_c.CPP.queries,
        read_matches=objective_c.read,
        linking=Linking.INCLUDES,
        family_of="c",
        has_headers=True,
        is_header=objective_c.CPP.is_header,
        is_file_private=objective_c.CPP.is_file_private,
        is_macro=objective_c.CPP.is_macro,
        self_words=("self", "this"),
        test_paths=re.compile(r"[a-z0-9](Tests?|Spec)\.mm?$"),
        spelling=spellings.SELECTOR,
    ),
    _row(
        "ocaml",
        "ml",
        queries=("by_name/ocaml.scm", "by_name/ocaml-implementation.scm"),
        spelling=spellings.OPERATOR,
        name_characters=b"'",
    ),
    _row("ocaml", "mli", grammar="ocaml_interface"),
    _row(
        "perl",
        "pl pm t psgi",
        read_matches=readers.read_perl,
        test_paths=re.compile(r"\.t$"),
        spelling=spellings.WITH_SIGIL,
    ),
    _row(
        "powershell",
        "ps1 psm1",
        "pwsh",
        read_matches=readers.read_powershell,
        spelling=spellings.POWERSHELL,
        ignores_case=True,
        name_characters=b"-",
    ),
    _row("protobuf", "proto", grammar="proto", import_suffixes=("proto",), spelling=spellings.RPC_PATH),
    _row(
        "r",
        "r",
        "rscript .rprofile",
        self_words=("self", "private"),
        test_paths=re.compile(r"(^|/)test-[^/]*+$"),
        spelling=spellings.R,
        name_characters=b".",
    ),
    _row("solidity", "sol", import_suffixes=("sol",), test_paths=re.compile(r"\.t\.sol$")),
    _row(
        "sql",
        "sql ddl psql pgsql plsql pls pks pkb tsql",
        queries=(),
        read_matches=sql.read,
        spelling=spellings.SQL,
        ignores_case=True,
    ),
    _row(
        "terraform",
        "tf tfvars tofu hcl nomad",
        read_matches=readers.read_terraform,
        test_paths=re.compile(r"\.tftest\.hcl$"),
        spelling=spellings.TERRAFORM,
        name_characters=b"-",
    ),
    _row("thrift", "thrift", import_suffixes=("thrift",)),
)
