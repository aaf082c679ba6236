"""The edges into a symbol. Every occurrence of its name is an edge, a mention, a definition or another symbol's."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from tantivy import Query

from ..budget import Budget
from ..index import GraphFile
from ..languages import module_name, words_importing
from ..parsing import UNKNOWN, Form, Import, Place, Use
from .resolver import Resolver, name_of
from .source import Source, Symbol
from .store import SourceStore, all_of, any_of, in_family, mentioning
from .values import Defined, InstanceOf, Local, Unlinked, Value

# The work that is spent on a name whose occurrences must all be accounted for, in the store's steps.
WHOLE_SEARCH_STEPS = 500_000
# No file costs less.
_LEAST_STEPS_PER_FILE = 15
# A file whose references are not stored yet must be parsed.
_PARSED_BYTES_PER_STEP = 15
_SMALL_BUDGET = 10_000
_OCCURRENCES_PER_STEP = 2
_MAX_ALIASES = 16


class Reference(NamedTuple):
    """One use of a symbol."""

    source: Source
    at: int
    use: Use
    # None where it is matched only by name.
    target: Symbol | None
    # The definition that it stands in, or decorates. None at the top level of a file.
    user: Symbol | None
    # It was seen at run time.
    is_observed: bool = False
    # It leads to where a deleted target was, and finds nothing.
    is_broken: bool = False
    # Though it is matched by name, it is known to mean an overload of the target, or what the target overrides.
    is_likely: bool = False

    @property
    def line(self) -> int:
        return self.source.line_of(self.at)

    @property
    def is_call(self) -> bool:
        """Whether it calls the target, as `raise Error()` does too."""
        return self.use == Use.CALL or self.at in self.source.marks("call")


class Mention(NamedTuple):
    """The name in a string, a comment, a file with no graph, or a language that cannot call it directly."""

    source: Source
    at: int


@dataclass
class NameUses:
    """What each occurrence of a name is. `references` also holds those that are made under another name."""

    references: list[Reference] = field(default_factory=list)
    mentions: list[Mention] = field(default_factory=list)
    # Counts of the name itself. With the mentions, they add up to all its occurrences in the files that were read.
    as_edges: int = 0
    as_definitions: int = 0
    as_other_symbols: int = 0
    # In a survey: those in code, whatever they mean.
    as_unresolved: int = 0

    def add(self, other: "NameUses") -> None:
        """Take in the counts and mentions of another search."""
        self.mentions += other.mentions
        self.as_edges += other.as_edges
        self.as_definitions += other.as_definitions
        self.as_other_symbols += other.as_other_symbols


class ReadBudget(Budget):
    """How many steps of work a search may take. A name may be in thousands of files, so the likeliest go first."""

    def __init__(self, size: int, unread_files: set[int] | None = None) -> None:
        super().__init__(size)
        # The ids of the files that may hold more, and were not read to the end.
        self.unread_files: set[int] = set() if unread_files is None else unread_files


class SearchOptions(NamedTuple):
    # The ids of the files to look in. None is every file.
    files: frozenset[int] | None = None
    # Read only the files that are likely to use the targets, and so find few of the mentions.
    edges_only: bool = False
    # The targets are gone, so nothing resolves to them any more.
    deleted: bool = False


class _Verdict(Enum):
    DEFINITION = auto()
    OTHER_SYMBOL = auto()
    MENTION = auto()
    BY_NAME = auto()
    LIKELY = auto()
    BROKEN = auto()


def find_references(
    resolver: Resolver,
    targets: Sequence[Symbol],
    budget: ReadBudget,
    options: SearchOptions,
) -> NameUses:
    """The uses of definitions that share one name."""
    return _ReferenceSearch(resolver, targets, budget, options).run()


def survey(store: SourceStore, name: str, budget: ReadBudget, is_defined: bool) -> NameUses:
    """Count a name's occurrences without resolving any. Unless it `is_defined`, those in code are mentions too."""
    found = NameUses()
    files = store.find(mentioning(name))
    for source in read_within(store, files, budget):
        for at in source.occurrences(name):
            if not is_defined or not source.language.is_parsed or source.is_text(at):
                found.mentions.append(Mention(source, at))
            elif source.named_at(name, at):
                found.as_definitions += 1
            else:
                found.as_unresolved += 1
    return found


def read_within(store: SourceStore, files: list[GraphFile], budget: ReadBudget) -> Iterator[Source]:
    """Load files in order, as far as the budget goes."""
    steps = store.steps
    for number, source in enumerate(store.load_all(files)):
        if budget.left <= 0:
            budget.unread_files.update(each.id for each in files[number:])
            return
        was_parsed = source.was_parsed
        yield source
        # A small budget is kept for the search itself, so that a small project's answers never depend on the stage.
        if source.was_parsed and not was_parsed and budget.left > _SMALL_BUDGET:
            budget.spend(len(source.code) // _PARSED_BYTES_PER_STEP)
        budget.spend(store.steps - steps + 1)
        steps = store.steps


class _ReferenceSearch:
    """Finds the files that hold the targets' name, and resolves each occurrence there."""

    def __init__(
        self, resolver: Resolver, targets: Sequence[Symbol], budget: ReadBudget, options: SearchOptions
    ) -> None:
        self._resolver = resolver
        self._hierarchy = resolver.hierarchy
        self._budget = budget
        self._options = options
        # An ordered set.
        self._targets = dict.fromkeys(targets)
        self._name = targets[0].name
        self._is_data = all(each.is_data for each in targets)
        # One place may define several symbols, as that of a getter and its setter.
        self._definitions = {(each.source, each.definition.name_at): each for each in targets}
        self._attributes = {(each.source, each.definition.symbol): each for each in targets if each.is_data}
        # Calling a class calls its constructor.
        self._constructed = {owner for each in targets if each.is_constructor and (owner := self._class_of(each))}
        # Names that mean a target wherever they are.
        self._names = {self._name, *(name for each in targets for name in each.other_names)}
        # Names that mean one where they are called or imported, each with the file that gives it that meaning.
        self._aliases: dict[str, Source] = {each.name: each.source for each in self._constructed}
        # The files that export a target as a whole, so that it may be imported under any name.
        self._exporters = {each.source for each in targets if _may_be_default_export(each)}
        # Definitions whose value is made from a target, as in `Row = memo(PlainRow)`.
        self._wrappers: set[Symbol] = set()
        self._found = NameUses()
        self._seen: set[tuple[Source, str]] = set()
        # A name may have thousands of uses and as many targets, so each verdict is reached once.
        self._verdicts: dict[tuple[Source, int], Symbol | _Verdict] = {}
        self._verdicts_by_value: dict[Value, Symbol | _Verdict] = {}
        self._possible: dict[tuple[object, ...], bool] = {}

    def _class_of(self, symbol: Symbol) -> Symbol | None:
        return self._hierarchy.class_of(symbol)

    def run(self) -> NameUses:
        searched = set(self._names)
        exporters = set(self._exporters)
        self._read(self._files_with_name() | self._importers_of(exporters), self._names)
        while (aliases := set(list(self._aliases)[:_MAX_ALIASES]) - searched) or self._exporters > exporters:
            ids = self._importers_of(self._exporters - exporters) | {self._aliases[each].id for each in aliases}
            searched |= aliases
            exporters |= self._exporters
            self._read(ids | self._ids_with_any(["calls", "imports"], aliases), aliases)
        return self._found

    # --- Which files to read

    @cached_property
    def _family(self) -> Query:
        return any_of(map(in_family, {each.language for each in self._targets}))

    def _ids_with_any(self, fields: Iterable[str], words: Iterable[str]) -> set[int]:
        terms = [(field, word) for field in fields for word in words]
        return set(self._resolver.store.ids(self._family, terms)) if terms else set()

    def _files_with_name(self) -> set[int]:
        store = self._resolver.store
        mention = any_of(map(mentioning, self._names))
        if not self._options.edges_only:
            return set(store.ids(mention))
        if all(each.declaration.is_getter or each.is_data for each in self._targets):
            return set(store.ids(all_of(self._family, mention)))
        return self._ids_with_any(["calls", "imports"], self._names) | {each.source.id for each in self._targets}

    def _importers_of(self, exporters: set[Source]) -> set[int]:
        return self._ids_with_any(["imports"], {word for each in exporters for word in words_importing(each.path)})

    def _read(self, ids: set[int], names: set[str]) -> None:
        store = self._resolver.store
        for source in read_within(store, self._in_order(ids, names), self._budget):
            self._search(source, names)

    def _in_order(self, ids: set[int], names: set[str]) -> list[GraphFile]:
        """The files, source first. If they may be too many to read, the likeliest come first."""
        store = self._resolver.store
        if self._options.files is not None:
            # Others may hand a target on, under another name, to the files that are asked about.
            ids &= (
                self._options.files
                | {each.source.id for each in self._targets}
                | self._ids_with_any(["imports"], names)
            )
        if len(ids) * 4 * _LEAST_STEPS_PER_FILE < self._budget.left:
            return store.files(ids)
        own = {each.source.id for each in self._targets}
        calling = self._ids_with_any(["calls", "imports"], names)
        owners = {word for each in self._targets for word in (module_name(each.path), each.definition.owner) if word}
        near = self._ids_with_any(["imports"], owners)

        def score(file: int) -> int:
            return 4 * (file in own) + 2 * (file in calling) + (file in near)

        readable = sorted(ids, key=score, reverse=True)[: max(0, self._budget.left) // _LEAST_STEPS_PER_FILE + len(own)]
        self._budget.unread_files.update(ids.difference(readable))
        return sorted(store.files(readable), key=lambda file: -score(file.id))

    # --- One file

    def _search(self, source: Source, names: set[str]) -> None:
        is_listed = self._options.files is None or source.id in self._options.files
        found = self._found if is_listed else NameUses()
        imports = self._imports_of_targets(source, names)
        pending = [*sorted(names), *imports, *source.other_cases_of(self._name)]
        local_aliases = set(imports)
        import_lines = set()
        count = 0
        while pending:
            name = pending.pop(0)
            if (source, name) in self._seen:
                continue
            self._seen.add((source, name))
            is_counted = name == self._name
            for at in source.occurrences(name):
                count += 1
                outcome = self._occurrence(source, at, name, imports, local_aliases)
                if isinstance(outcome, Reference):
                    found.as_edges += is_counted
                    line_start = source.code.rfind(b"\n", 0, at) if outcome.use == Use.IMPORTED else None
                    if line_start not in import_lines:
                        found.references.append(outcome)
                    if line_start is not None:
                        import_lines.add(line_start)
                    elif outcome.target and (alias := self._alias_made_by(outcome)):
                        local_aliases.add(alias)
                        pending.append(alias)
                elif is_counted:
                    found.as_definitions += outcome is _Verdict.DEFINITION
                    found.as_other_symbols += outcome is _Verdict.OTHER_SYMBOL
                    if outcome is _Verdict.MENTION:
                        found.mentions.append(Mention(source, at))
        self._resolver.store.steps += count // _OCCURRENCES_PER_STEP

    def _imports_of_targets(self, source: Source, names: set[str]) -> dict[str, Symbol | _Verdict]:
        """The verdict on each import that is of a target, or may be, by its name and by its alias."""
        has_defaults = source.language.has_default_exports
        found = {}
        for each in source.facts.imports:
            is_default = has_defaults and each.name in ("default", "")
            if each.name in names or (is_default and (self._exporters or each.alias in names)):
                verdict = self._verdict_on_import(source, each)
                if verdict is _Verdict.OTHER_SYMBOL or not each.alias:
                    continue
                found[each.alias] = verdict
                if not is_default:
                    found[each.name] = verdict
                if isinstance(verdict, Symbol):  # The file may export it again.
                    if each.alias == "default" or each.alias in source.exported_names:
                        self._exporters.add(source)
                    if each.alias != "default":
                        self._aliases.setdefault(each.alias, source)
        return found

    def _verdict_on_import(self, source: Source, imported: Import) -> Symbol | _Verdict:
        resolver = self._resolver
        value = resolver.as_used(resolver.linker.imported(source, [imported]), imported.alias)
        if isinstance(value, Defined) and value.symbols[0] in self._constructed:
            return value.symbols[0]
        name = imported.alias if imported.name in ("default", "") else imported.name
        verdict = self._verdict_on(source, value or Unlinked(name), name, has_receiver=False)
        return _Verdict.OTHER_SYMBOL if verdict is _Verdict.MENTION else verdict

    def _occurrence(
        self, source: Source, at: int, name: str, imports: dict[str, Symbol | _Verdict], local_aliases: set[str]
    ) -> Reference | _Verdict:
        language = source.language
        if (source, at) in self._definitions:
            return _Verdict.DEFINITION
        if not language.is_parsed or source.is_text(at):
            return _Verdict.MENTION
        if source.is_in_import(at):
            return self._in_import(source, at, name, imports)
        has_sigil = at > 0 and source.code[at - 1] in language.sigils
        place = source.references.place_at(at - has_sigil) or (has_sigil and source.references.place_at(at)) or None
        definitions = source.named_at(name, at) if self._attributes or not place or place.use == Use.WRITTEN else []
        if definitions:
            attribute = self._attributes.get((source, definitions[0].definition.symbol))
            if attribute and definitions[0].is_data and (place or definitions[0].declaration.value):
                return Reference(source, at, Use.WRITTEN, attribute, source.symbol_around(at))
            # In `this.size = 1`, the definition may also be a use of a setter, or of a base's field.
            if not place or source.references.expression(place.expression)[0] not in (Form.MEMBER, Form.KEY):
                return self._verdict_on_definition(definitions[0])
        if not place:
            return self._unanalysed(source, at, name)
        if place.use >= Use.BOUND:
            return self._as_fixture(source, at, name, place)
        key = source, place.expression
        if key not in self._verdicts or name in local_aliases:
            self._verdicts[key] = self._verdict_on_expression(source, place.expression, name in local_aliases)
        if definitions and self._verdicts[key] in (_Verdict.BY_NAME, _Verdict.LIKELY):
            return _Verdict.OTHER_SYMBOL
        return self._reference(source, at, place, self._verdicts[key])

    def _in_import(
        self, source: Source, at: int, name: str, imports: dict[str, Symbol | _Verdict]
    ) -> Reference | _Verdict:
        verdict = imports.get(name)
        if isinstance(verdict, Symbol) and verdict not in self._targets:
            return _Verdict.OTHER_SYMBOL  # It is the class, and the target its constructor.
        if verdict is None:
            is_imported = any(name in (each.name, each.alias) for each in source.facts.imports)
            # What is left is a part of a path, as in `import shop.Cart.Line`.
            if is_imported or not any(each.is_type and each.name == name for each in self._targets):
                return _Verdict.OTHER_SYMBOL
        target = verdict if isinstance(verdict, Symbol) else None
        user = source.symbol_around(at) if source.scope_around(at) else None
        return Reference(source, at, Use.IMPORTED, target, user, is_broken=verdict is _Verdict.BROKEN)

    def _verdict_on_definition(self, symbol: Symbol) -> _Verdict:
        is_part = symbol.definition.kind == "extension" and self._class_of(symbol) in self._targets
        return _Verdict.DEFINITION if is_part else _Verdict.OTHER_SYMBOL

    def _unanalysed(self, source: Source, at: int, name: str) -> Reference | _Verdict:
        """For a name in code that has no expression: in a macro, a syntax error, or a language known by name only."""
        if at in source.marks("label"):
            return _Verdict.OTHER_SYMBOL
        if not self._is_in_family(source):
            return _Verdict.MENTION
        end = at + len(name.encode())
        beside = source.code[max(0, at - 1) : at] + source.code[end : end + 1]
        if any(each in source.language.name_characters for each in beside):
            return _Verdict.OTHER_SYMBOL  # It is a part of a longer name, such as `cart-total`.
        if source.language.ignores_case and name.lower() == self._name.lower():
            name = self._name
        if name not in self._names or not any(self._could_mean(source, name, each) for each in (True, False)):
            return _Verdict.OTHER_SYMBOL
        use = Use.CALL if at in source.marks("call") else Use.SUBCLASS if source.mark_around("base", at) else Use.READ
        return Reference(source, at, use, None, source.symbol_around(at))

    def _as_fixture(self, source: Source, at: int, name: str, place: Place) -> Reference | _Verdict:
        if place.use == Use.PARAMETER and place.user >= 0 and self._has_fixture:
            user = Symbol(source, place.user)
            if (fixture := self._resolver.linker.fixture_for(user, name)) in self._targets:
                return Reference(source, at, Use.PASSED, fixture, user)
        return _Verdict.OTHER_SYMBOL

    @cached_property
    def _has_fixture(self) -> bool:
        return any(each.is_fixture for each in self._targets)

    def _reference(self, source: Source, at: int, place: Place, verdict: Symbol | _Verdict) -> Reference | _Verdict:
        if verdict is _Verdict.OTHER_SYMBOL or verdict is _Verdict.MENTION:
            return verdict
        use = Use(place.use)
        target = verdict if isinstance(verdict, Symbol) else None
        if self._constructed and source.references.expression(place.expression)[0] in (Form.CALL, Form.NEW):
            use = Use.CALL
        elif use is Use.CALL and self._is_data and at not in source.marks("call"):
            use = Use.READ  # As in `handlers[name]()`.
        elif use in (Use.READ, Use.PASSED) and source.language.calls_without_parentheses and self._is_function:
            use = Use.CALL
        if use is Use.DECORATOR or ((use is not Use.CALL or place.user < 0) and source.mark_around("decorator", at)):
            user = source.symbol_on_line(source.line_of(at))
        else:
            user = Symbol(source, place.user) if place.user >= 0 else None
        is_broken, is_likely = verdict is _Verdict.BROKEN, verdict is _Verdict.LIKELY
        return Reference(source, at, use, target, user, is_broken=is_broken, is_likely=is_likely)

    @cached_property
    def _is_function(self) -> bool:
        return next(iter(self._targets)).definition.kind == "function"

    def _alias_made_by(self, reference: Reference) -> str | None:
        """The other name that a function or class gets here, as in `b = a`. Other files are searched for it too."""
        source, user = reference.source, reference.user
        if self._is_data or self._constructed:
            return None
        name_at = source.references.aliases.get(reference.at)
        if name_at is None:
            is_wrapped = reference.use is Use.PASSED and user is not None and user.is_data and user.parent is None
            if is_wrapped and user and source.references.expression(user.declaration.value)[0] == Form.CALL:
                self._wrappers.add(user)
                self._exporters |= {source} if user.name in source.exported_names else set()
                self._aliases.setdefault(user.name, source)
            return None
        name = source.word_at(name_at)
        if name in source.exported_names:
            self._exporters.add(source)
        # Many a class has an attribute such as `model` that holds some class.
        if any(each.parent is None or self._is_function for each in source.named_at(name, name_at)):
            self._aliases.setdefault(name, source)
        return name

    # --- What an expression means

    def _verdict_on_expression(self, source: Source, expression: int, is_alias: bool) -> Symbol | _Verdict:
        table = source.references
        named = name_of(source, expression)
        form, word, _, receiver = table.expression(named)
        if form == Form.VARIABLE and not is_alias:
            return _Verdict.OTHER_SYMBOL
        value = self._resolver.referent(source, expression)
        if self._constructed and isinstance(value, Defined) and value.symbols[0] in self._constructed:
            if named == expression:
                return _Verdict.OTHER_SYMBOL
            constructors = self._resolver.constructors_of(value.symbols[0])
            value = self._resolver.constructor(source, expression, constructors) if constructors else Local()
        if form == Form.KEY and value is None:
            is_field = self._is_data and self._could_mean(source, table.words[word], has_receiver=True, is_key=True)
            return _Verdict.BY_NAME if is_field else _Verdict.OTHER_SYMBOL
        name = table.words[word] if form in (Form.NAME, Form.MEMBER, Form.IMPORTED, Form.INHERITED) else ""
        verdict = self._verdict_on(source, value, name, has_receiver=form == Form.MEMBER)
        if verdict is _Verdict.BY_NAME and self._options.deleted and value is None:
            is_broken = form != Form.MEMBER or self._is_former_owner(source, receiver)
            return _Verdict.BROKEN if is_broken else verdict
        return verdict

    def _is_former_owner(self, source: Source, receiver: int) -> bool:
        """Whether a receiver's class is the one that a deleted member was in, or a subclass of it."""
        value = self._resolver.held(source, receiver) if receiver != UNKNOWN else None
        symbol = (
            value.symbol if isinstance(value, InstanceOf) else value.symbols[0] if isinstance(value, Defined) else None
        )
        names = {each.name for each in self._hierarchy.lineage(symbol) if isinstance(each, Symbol)} if symbol else set()
        return any(each.definition.owner in names for each in self._targets)

    def _verdict_on(self, source: Source, value: Value, name: str, has_receiver: bool) -> Symbol | _Verdict:
        if isinstance(value, Defined):
            key = Defined(value.symbols, is_ambiguous=value.is_ambiguous)
            if key not in self._verdicts_by_value:
                self._verdicts_by_value[key] = self._verdict_on_definitions(key)
            return self._verdicts_by_value[key]
        if value is not None and not isinstance(value, Unlinked):
            return _Verdict.OTHER_SYMBOL
        if not self._is_in_family(source):
            return _Verdict.MENTION
        if value is None:
            return _Verdict.BY_NAME if self._could_mean(source, name, has_receiver) else _Verdict.OTHER_SYMBOL
        if self._constructed and value.name in {each.name for each in self._constructed}:
            return _Verdict.BY_NAME
        may_be_member = has_receiver and any(value.qualifier in (None, each.definition.owner) for each in self._targets)
        if self._could_mean(source, value.name, False) or (
            may_be_member and self._could_mean(source, value.name, True)
        ):
            return _Verdict.BROKEN if self._options.deleted else _Verdict.BY_NAME
        return _Verdict.OTHER_SYMBOL

    def _verdict_on_definitions(self, value: Defined) -> Symbol | _Verdict:
        for each in (value, self._resolver.unaliased(value)):
            symbols = each.symbols if isinstance(each, Defined) else ()
            places = ((symbol.source, symbol.definition.name_at) for symbol in symbols)
            if target := next(filter(None, map(self._definitions.get, places)), None):
                return _Verdict.LIKELY if value.is_ambiguous else target
        called = value.symbols[0]
        is_possible = called in self._wrappers or any(map(self._is_overridden_by_target, value.symbols[:_MAX_ALIASES]))
        return _Verdict.LIKELY if is_possible else _Verdict.OTHER_SYMBOL

    def _is_overridden_by_target(self, called: Symbol) -> bool:
        """Whether a use of this member of a base may land in a target, in a subclass."""
        return any(overrides(self._resolver, each, called) for each in self._members_by_class)

    @cached_property
    def _members_by_class(self) -> list[Symbol]:
        return [each for each in self._targets if not each.is_constructor][:_MAX_ALIASES]

    def _is_in_family(self, source: Source) -> bool:
        return source.language.family in self._families

    @cached_property
    def _families(self) -> set[str]:
        return {each.language.family for each in self._targets}

    def _could_mean(self, source: Source, name: str, has_receiver: bool, is_key: bool = False) -> bool:
        key = source if self._has_private_target else source.language, name, has_receiver, is_key
        if key not in self._possible:
            named = (each for each in self._targets if name == each.name or name in each.other_names)
            fitting = (each for each in named if each.is_member or not is_key)
            self._possible[key] = any(could_mean(each, source, has_receiver) for each in fitting)
        return self._possible[key]

    @cached_property
    def _has_private_target(self) -> bool:
        return any(each.is_file_private for each in self._targets)


def _may_be_default_export(symbol: Symbol) -> bool:
    source = symbol.source
    if not source.language.has_default_exports or (symbol.is_member and not symbol.is_constructor):
        return False
    name = symbol.definition.owner if symbol.is_constructor else symbol.name
    is_renamed = any(each.name == name for each in source.imports_as("default"))
    return name == "default" or is_renamed or not source.exported_names.isdisjoint((name, ""))


def overrides(resolver: Resolver, member: Symbol, inherited: Symbol) -> bool:
    """Whether a member overrides or implements one of another type."""
    hierarchy = resolver.hierarchy
    if member.name != inherited.name or not inherited.is_member or member == inherited or member.is_type:
        return False
    if member.language.keeps_methods_apart and (member.is_data or inherited.is_data):
        return False
    base = hierarchy.class_of(inherited)
    if own := hierarchy.class_of(member):
        is_subtype = base is not None and hierarchy.implements(own, base)
    else:  # It may be a method of an anonymous class, or of an extension of a library's type.
        owner = member.parent if member.parent and member.parent.is_class else member
        anonymous = (each for each in hierarchy.bases(owner) if isinstance(each, InstanceOf))
        is_subtype = any(base in hierarchy.lineage(each.symbol) for each in anonymous)
    return is_subtype and hierarchy.may_override(member, inherited)


def could_mean(symbol: Symbol, user: Source, has_receiver: bool) -> bool:
    """Whether a name that could not be resolved might still mean this definition."""
    language = user.language
    if symbol.language.family != language.family or (symbol.is_file_private and symbol.source is not user):
        return False
    if symbol.is_member:
        return has_receiver or language.implicit_self
    parent = symbol.parent
    if parent is not None and parent.definition.kind == "function":
        # It may be a method of an object that the function makes.
        return has_receiver and not language.receiver_implies_member
    return not (has_receiver and language.receiver_implies_member)
