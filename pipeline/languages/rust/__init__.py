"""Rust, with the crates of a Cargo workspace."""

import posixpath
import re

from ..language import Language, SymbolText
from ..modules import ProjectFiles, first_existing, folders_above, join
from ..runners import rust_runner
from .axum import AXUM_ROUTES
from .macros import parsed_text

_CRATE_NAME = re.compile(rb'(?m)^name\s*=\s*"([^"]+)"')
_LOCAL_DEPENDENCY = re.compile(
    rb"(?m)^([\w-]++) ?= ?\{[^}]{0,300}?\bpath ?=|dependencies\.([\w-]++)\][^\[]{0,300}?\bpath ?="
)
_PRELUDE = """
    Box Clone Copy Default Drop Err Fn FnMut FnOnce From Into IntoIterator Iterator None Ok Option Result Send Some
    String Sync Vec"""
_RELATIVE_STEPS = {"super": "..", "self": "."}


def _find_module(files: ProjectFiles, importer: str, module: str) -> str | None:
    first, *rest = module.split(".")
    own_folder = _folder_of_submodules(importer)
    if first == "crate":
        base = join(_crate_root(files, importer), *rest)
    elif (crate := _crate_folder(files, first)) is not None and not files.exists(join(own_folder, f"{first}.rs")):
        base = join(crate, "src", *rest)
    else:
        base = join(own_folder, *(_RELATIVE_STEPS.get(part, part) for part in (first, *rest)))
    return first_existing(files, f"{base}.rs", join(base, "mod.rs"), join(base, "lib.rs"), join(base, "main.rs"))


def _folder_of_submodules(path: str) -> str:
    folder, name = posixpath.split(path)
    stem = name.removesuffix(".rs")
    return folder if stem in ("mod", "lib", "main") else join(folder, stem)


def _crate_root(files: ProjectFiles, importer: str) -> str:
    for folder in folders_above(importer):
        if first_existing(files, join(folder, "lib.rs"), join(folder, "main.rs")):
            return folder
    return posixpath.dirname(importer)


def _crate_folder(files: ProjectFiles, crate: str) -> str | None:
    """The folder of one of the repository's own crates."""
    packages = files.packages("Cargo.toml", _CRATE_NAME)
    return {name.replace("-", "_"): folder for name, folder in packages.items()}.get(crate)


def _crate_of(module: str) -> str:
    crate = module.partition(".")[0]
    return "" if crate in ("std", "core", "alloc") else crate


def _lists_dependency(manifest: bytes, crate: str) -> bool:
    """A dependency with a `path` is the repository's own, whatever name it is given."""
    entries = _LOCAL_DEPENDENCY.findall(manifest)
    return crate.encode() not in {(inline or table).replace(b"-", b"_") for inline, table in entries}


def _is_own_module(module: str, code: bytes) -> bool:
    """From a module of tests that is written inline, `super` is the same file."""
    return module == "super" and b"mod test" in code


def _is_test_case(function: SymbolText) -> bool:
    return any(mark in function.preamble for mark in (b"#[test]", b"::test]", b"::test(", b"#[rstest]"))


LANGUAGE = Language(
    name="rust",
    suffixes=("rs",),
    queries=("rust/rust.scm",),
    reference_queries=("rust/references.scm",),
    routes=(AXUM_ROUTES,),
    parsed_text=parsed_text,
    find_module=_find_module,
    folder_modules=("mod",),
    relative_prefixes=(".", "crate.", "super.", "self."),
    has_submodules=True,
    has_unimported_paths=True,
    resolves_modules_per_file=True,
    is_own_module=_is_own_module,
    self_words=("self", "Self"),
    super_words=(),
    is_test_case=_is_test_case,
    builtins=frozenset(_PRELUDE.split()),
    keeps_methods_apart=True,
    transparent_types=frozenset("Box Rc Arc Pin Cow Ref RefMut MutexGuard".split()),
    has_extensions=True,
    package_of=_crate_of,
    dependency_files=("Cargo.toml",),
    lists_dependency=_lists_dependency,
    test_runner=rust_runner,
)
