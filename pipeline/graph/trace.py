"""Trace: the edges into a symbol (`references`) and out of it (`calls_within`)."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, cached_property

from ..budget import Budget
from ..index import GraphFile
from ..languages import imported_words, module_name
from ..parsing import Import
from .expressions import chain_ending_with
from .resolver import Resolver
from .source import Source, Symbol, dotted
from .store import all_of, any_of, in_family, mentioning, term
from .values import Ancestor, Defined, InstanceOf, Module, Value

# Resolving one place costs about as much as loading this much source.
_SITE_BYTES = 10_000
# How many definitions are offered for a call that could not be resolved.
_MAX_GUESSES = 3
# How many occurrences `has_symbol` resolves.
_MAX_OCCURRENCES = 20
# Calling one of these makes an instance of the current class.
_CLASS_WORDS = ("cls", "Self", "static")
_ASSIGNMENT = re.compile(rb"[ \t]*(?::[^=\n]+)?[-+*/|&]?=(?!=)")
_OPENING_BRACKET = re.compile(rb"[(<\[]")


class Use(StrEnum):
    """How a name is used. Replies show the value."""

    CALL = "call"
    SUBCLASS = "subclass"
    DECORATOR = "decorator"
    RAISED = "raised"
    CAUGHT = "caught"
    IMPORTED = "imported"
    WRITTEN = "written"
    PASSED = "passed"
    READ = "read"


@dataclass(frozen=True)
class Reference:
    """One use of a symbol."""

    source: Source
    at: int
    use: Use
    # None where it is matched only by name.
    target: Symbol | None
    # It was seen at run time.
    is_observed: bool = False

    @property
    def line(self) -> int:
        return self.source.line_of(self.at)

    @property
    def user(self) -> Symbol | None:
        """The definition that it stands in, or decorates. None at the top level of a file."""
        if self.source.mark_around("decorator", self.at):
            return self.source.symbol_on_line(self.line)
        return self.source.symbol_around(self.at)


@dataclass(frozen=True)
class CallSite:
    """One call, and what it may reach."""

    source: Source
    at: int
    # The callee as the code has it: `a.b().c`.
    written: str
    # Empty for a call into a library, or of a local variable.
    targets: tuple[Symbol, ...]
    # False if the targets are guesses.
    is_resolved: bool


class ReadBudget(Budget):
    """How many bytes of source a search may read. A common name is in thousands of files, so the likeliest go first."""

    def __init__(self, size: int, unread_files: set[int] | None = None) -> None:
        super().__init__(size)
        # The ids of the files that may hold more, and were not read to the end.
        self.unread_files: set[int] = set() if unread_files is None else unread_files


# --- Edges into a symbol


def references(
    resolver: Resolver, targets: Sequence[Symbol], budget: ReadBudget, deleted: bool = False
) -> list[Reference]:
    """The uses of definitions that share one name. If they are `deleted`, nothing resolves to them any more."""
    return _ReferenceSearch(resolver, targets, budget, deleted).run()


class _ReferenceSearch:
    """Finds the files that hold the targets' name, and resolves each occurrence there."""

    def __init__(self, resolver: Resolver, targets: Sequence[Symbol], budget: ReadBudget, deleted: bool) -> None:
        self._resolver = resolver
        self._budget = budget
        self._deleted = deleted
        # An ordered set.
        self._targets = dict.fromkeys(targets)
        self._modules = {module_name(each.path) for each in targets}
        # Calling a class calls its constructor.
        self._constructors_by_class = {
            each.parent: each
            for each in targets
            if each.parent and (each.name in each.language.constructors or each.name == each.parent.name)
        }
        # It grows by the aliases under which a target is imported or exported again.
        self._names = {each.name for each in (*targets, *self._constructors_by_class)}
        # A name may have thousands of uses and as many targets, so each verdict is reached once.
        self._target_by_value: dict[Value, Symbol | None] = {}
        self._could_mean: dict[tuple[str, Source, bool], bool] = {}

    def run(self) -> list[Reference]:
        found: list[Reference] = []
        searched: set[str] = set()
        while names := sorted(self._names - searched):
            searched.update(names)
            for file in self._likely_files(names):
                if self._budget.left <= 0:
                    self._budget.unread_files.add(file.id)
                else:
                    found += self._in_file(self._resolver.store.load(file), names)
        return list(dict.fromkeys(found))

    def _likely_files(self, names: list[str]) -> list[GraphFile]:
        """The files that may use these names, likeliest first."""
        store = self._resolver.store
        targets = self._targets
        family = any_of(in_family(language) for language in {each.language for each in targets})

        def ids_with_any(field: str, words: Iterable[str]) -> set[int]:
            return set(store.ids(all_of(family, any_of(term(field, word) for word in words))))

        calling = ids_with_any("calls", names)
        importing = ids_with_any("imports", names)
        mention = all_of(family, any_of(map(mentioning, names)))
        ids = calling | importing | set(store.ids(mention))
        if any(each.source.marks("exported") or each.name == "default" for each in targets):
            ids |= ids_with_any("imports", self._modules)  # A default export is imported under any name.
        owners = {each.definition.owner for each in targets if each.definition.owner}
        near = set(store.ids(all_of(mention, any_of(term("imports", word) for word in self._modules | owners))))
        own = {each.source.id for each in targets}
        folders = {each.source.folder for each in targets}

        # More files than could be read are not worth putting in order.
        likeliest = dict.fromkeys([*own & ids, *calling & near, *importing, *calling, *near, *ids])
        readable = list(likeliest)[: max(0, self._budget.left) // _SITE_BYTES + len(own)]
        self._budget.unread_files.update(ids.difference(readable))

        def score(file: GraphFile) -> int:
            is_near = file.id in near or file.path.rpartition("/")[0] in folders
            evidence = ((8, file.id in own), (3, file.id in calling), (2, file.id in importing), (1, is_near))
            return sum(weight for weight, holds in evidence if holds)

        return sorted(store.files(readable), key=score, reverse=True)

    def _in_file(self, source: Source, names: list[str]) -> Iterator[Reference]:
        budget = self._budget
        budget.spend(len(source.code) + _SITE_BYTES)
        local_names = set(names)
        for imported in source.facts.imports:
            if reference := self._at_import(source, imported):
                local_names.add(imported.alias)
                yield reference
        for name in sorted(local_names):
            for at in source.occurrences(name):
                if (use := _use_at(source, at, name)) is not None:
                    budget.spend(_SITE_BYTES)
                    if reference := self._at_use(source, at, name, use):
                        yield reference
                elif at in source.marks("local") and (fixture := self._fixture_at(source, at, name)):
                    yield Reference(source, at, Use.PASSED, fixture)
                # A file that has been loaded may overdraw the budget by its own size.
                if budget.left < -len(source.code):
                    budget.unread_files.add(source.id)
                    return

    def _at_import(self, source: Source, imported: Import) -> Reference | None:
        """The reference, if this import is of a target. Its alias is then searched for in other files too."""
        is_default = source.language.has_default_exports and imported.name in ("default", "")
        if imported.name not in self._names and not is_default:
            return None
        self._budget.spend(_SITE_BYTES)
        value = self._resolver.as_used(self._resolver.linker.imported(source, [imported]))
        target = self._target_of(value)
        if not target and not (self._deleted and self._is_broken(value, _words_of(imported))):
            return None
        if not is_default and imported.alias != "default":
            self._names.add(imported.alias)
        return Reference(source, imported.at, Use.IMPORTED, target)

    def _at_use(self, source: Source, at: int, name: str, use: Use) -> Reference | None:
        """The reference, if the name at this offset means a target, or may."""
        end = at + len(name.encode())
        if source.language.calls_without_parentheses and next(iter(self._targets)).definition.kind == "function":
            use = Use.CALL
        value = self._resolver.name_at(source, at, end)
        if target := self._target_of(value):
            if target in self._targets:
                return Reference(source, at, use, target)
            is_instantiated = use is Use.CALL or at in source.marks("call")
            return Reference(source, at, Use.CALL, self._constructors_by_class[target]) if is_instantiated else None

        if self._deleted and self._is_broken(value, _words_leading_to(source, at, end)):
            may_be_meant = True
        elif value is None:
            has_receiver = len(chain_ending_with(source, at, end)) > 1
            may_be_meant = self._could_mean_target(name, source, has_receiver)
        else:
            may_be_meant = isinstance(value, Defined) and self._is_overridden_by_target(value.symbols[0])
        return Reference(source, at, use, target=None) if may_be_meant else None

    def _target_of(self, value: Value) -> Symbol | None:
        """The target that a value is, or the class whose constructor is a target."""
        if value not in self._target_by_value:
            symbols = value.symbols if isinstance(value, Defined) else ()
            found = (each for each in symbols if each in self._targets or each in self._constructors_by_class)
            self._target_by_value[value] = next(found, None)
        return self._target_by_value[value]

    def _is_broken(self, value: Value, words: list[str]) -> bool:
        """Whether a name leads through the module of a deleted target, and finds nothing of ours there."""
        return not isinstance(value, Defined) and not self._modules.isdisjoint(words)

    def _fixture_at(self, source: Source, at: int, parameter: str) -> Symbol | None:
        """The target that fills this parameter as a fixture."""
        function = source.symbol_around(at) if self._has_fixture else None
        fixture = self._resolver.linker.fixture_for(function, parameter) if function else None
        return fixture if fixture in self._targets else None

    @cached_property
    def _has_fixture(self) -> bool:
        return any(each.is_fixture for each in self._targets)

    def _could_mean_target(self, name: str, source: Source, has_receiver: bool) -> bool:
        key = name, source, has_receiver
        if key not in self._could_mean:
            named = (each for each in self._targets if each.name == name)
            self._could_mean[key] = any(_could_mean(each, source, has_receiver) for each in named)
        return self._could_mean[key]

    def _is_overridden_by_target(self, called: Symbol) -> bool:
        """Whether a call of this method of a base may land in a target, in a subclass."""
        if not (called.is_member and self._methods):
            return False
        base = self._resolver.class_of(called)
        if base and base.definition.kind == "interface" and base.language.has_implicit_interfaces:
            return True
        return base in self._ancestors

    @cached_property
    def _methods(self) -> list[Symbol]:
        return [each for each in self._targets if each.is_member and each.name not in each.language.constructors]

    @cached_property
    def _ancestors(self) -> set[Ancestor]:
        """The ancestors of the classes that the targets are methods of."""
        classes = [self._resolver.class_of(each) for each in self._methods]
        return {each for own in classes if own for each in self._resolver.lineage(own) if each != own}


def _words_of(imported: Import) -> list[str]:
    return imported_words(imported.module, imported.name)


def _words_leading_to(source: Source, start: int, end: int) -> list[str]:
    """The names of a name's receivers, and of the module that the first of them is imported from."""
    names = [step.name for step in chain_ending_with(source, start, end)]
    return names[:-1] + [word for each in source.imports_as(names[0]) for word in _words_of(each)]


def _could_mean(symbol: Symbol, user: Source, has_receiver: bool) -> bool:
    """Whether a name that could not be resolved might still mean this definition."""
    language = user.language
    if symbol.language.family != language.family or (symbol.is_file_private and symbol.source is not user):
        return False
    if symbol.is_member:
        return has_receiver or language.implicit_self
    is_nested = symbol.parent is not None and symbol.parent.definition.kind == "function"
    return not is_nested and not (has_receiver and language.receiver_implies_member)


def _use_at(source: Source, at: int, name: str) -> Use | None:
    """How the name at this offset is used. None in a string or comment, and where it is defined, bound or imported."""
    if source.is_text(at) or any(at in source.marks(kind) for kind in ("label", "local", "variable")):
        return None
    if source.named_at(name, at) or source.is_in_import(at):
        return None
    code = source.code
    end = at + len(name.encode())
    for kind, use in (("base", Use.SUBCLASS), ("decorator", Use.DECORATOR), ("raised", Use.RAISED)):
        if _is_subject_of_mark(source, kind, at, end):
            return use
    if at in source.marks("call") or _is_instantiated(source, end):
        return Use.CALL
    if source.mark_around("caught", at):
        return Use.CAUGHT
    if assignment := _ASSIGNMENT.match(code, end):
        # A real assignment to a bare name is marked as a binding, and has been left out above.
        is_bare = assignment[0].strip() == b"=" and code[at - 1] != ord(".")
        return None if is_bare and source.language.has_keyword_arguments else Use.WRITTEN
    starts_argument = re.search(rb"[(,=]\s*[\w.]*$", code[max(0, at - 60) : at])
    return Use.PASSED if starts_argument and code[end : end + 1] in b",)" else Use.READ


def _is_subject_of_mark(source: Source, kind: str, start: int, end: int) -> bool:
    """Whether the name is what a mark is about: `B` in `a.B(c)`, and neither its receiver nor an argument."""
    span = source.mark_around(kind, start)
    if span is None or source.code.startswith(b".", end):
        return False
    # A decorator may open with a bracket of its own, as in `#[name]`.
    search_from = span[0] + 2 if kind == "decorator" else span[0]
    return not _OPENING_BRACKET.search(source.code, search_from, start)


def _is_instantiated(source: Source, name_end: int) -> bool:
    """Whether the name is followed by the likes of `.new`."""
    method = source.language.instantiating_method
    if not method or not source.code.startswith(b".", name_end):
        return False
    start = name_end + 1
    return start in source.occurrences(method, start, start + len(method))


def has_symbol(resolver: Resolver, source: Source, asked: str) -> bool:
    """Whether the file defines or uses exactly this symbol: not a similar name, a comment, a string or a local."""
    qualified = dotted(asked.removesuffix("()"))
    name = qualified.rpartition(".")[2]
    is_bare = name == qualified

    def is_asked_for(symbol: Symbol) -> bool:
        module = symbol.path.rpartition(".")[0].replace("/", ".")
        return f".{module}.{symbol.full_name}".endswith(f".{qualified}")

    if not name or name.encode() not in source.code:
        return False
    if any(map(is_asked_for, source.named(name))):
        return True
    offsets = [at for at in source.occurrences(name) if not source.is_text(at) and at not in source.marks("label")]
    for at in offsets[:_MAX_OCCURRENCES]:
        if is_bare and (source.is_in_import(at) or at in source.marks("call")):
            return True
        value = resolver.name_at(source, at, at + len(name.encode()))
        if isinstance(value, Defined) and any(map(is_asked_for, value.symbols)):
            return True
    return False


# --- Edges out of a symbol


def calls_within(resolver: Resolver, source: Source, start: int, end: int) -> Iterator[CallSite]:
    """The calls between two offsets of a file, with what each may reach."""
    # A name may have thousands of calls and as many definitions, so each verdict is reached once.
    runs_own_code = cache(_runs_own_code)
    guesses = cache(_guesses)
    instantiating_method = source.language.instantiating_method
    for at, name_end in source.marks_within("call", start, end):
        chain = chain_ending_with(source, at, name_end)
        name = chain[-1].name
        has_receiver = len(chain) > 1
        written = ".".join(f"{step.name}()" if step.is_called else step.name for step in chain)
        value = resolver.name_at(source, at, name_end)
        if value is None and has_receiver and instantiating_method and name == instantiating_method:
            value = resolver.chain(source, chain[:-1], at)
        if isinstance(value, InstanceOf) and not has_receiver and name in _CLASS_WORDS:
            value = Defined((value.symbol,))
        if isinstance(value, Defined):
            yield CallSite(source, at, written, targets=value.symbols, is_resolved=runs_own_code(value))
        elif value is None:
            targets = guesses(resolver, source, name, has_receiver)
            yield CallSite(source, at, written, targets=targets, is_resolved=False)
        elif not isinstance(value, Module):
            yield CallSite(source, at, written, targets=(), is_resolved=False)


def _runs_own_code(value: Defined) -> bool:
    """Whether a call surely runs these definitions. Calling a variable runs whatever it holds."""
    return all(not each.is_data or each.language.is_macro(each) for each in value.symbols)


def _guesses(resolver: Resolver, source: Source, name: str, has_receiver: bool) -> tuple[Symbol, ...]:
    """The first few of the definitions that an unresolved call might mean, those in the same file first."""
    store = resolver.store
    files = sorted(store.defining(name, source.language), key=lambda file: file.id != source.id)
    found = []
    for file in files[: 2 * _MAX_GUESSES]:
        named = store.load(file).named(name)
        found += [each for each in named if not each.is_data and _could_mean(each, source, has_receiver)]
        if len(found) >= _MAX_GUESSES:
            break
    return tuple(found)
