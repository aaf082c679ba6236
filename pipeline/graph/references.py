"""The edges into a symbol. Every occurrence of its name is an edge, a mention, a definition or another symbol's."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from tantivy import Query

from ..index import GraphFile
from ..languages import all_languages, imported_words, module_name, words_importing
from ..parsing import Form, Import, Place, Use
from .meanings import Meaning, Meanings
from .occurrences import Mention, NameUses, ReadBudget, Reference, read_within
from .resolver import Resolver
from .source import Source, Symbol
from .store import all_of, any_of, holding_name, in_family, term
from .values import Defined, Unlinked

# No file costs less.
_LEAST_STEPS_PER_FILE = 15
_OCCURRENCES_PER_STEP = 2
_MAX_ALIASES = 16


class SearchOptions(NamedTuple):
    # The ids of the files to look in. None is every file.
    files: frozenset[int] | None = None
    # Read only the files that are likely to use the targets, and so find few of the mentions.
    edges_only: bool = False
    # The targets are gone, so nothing resolves to them any more.
    deleted: bool = False


def find_references(
    resolver: Resolver,
    targets: Sequence[Symbol],
    budget: ReadBudget,
    options: SearchOptions,
) -> NameUses:
    """The uses of definitions that share one name."""
    return _ReferenceSearch(resolver, targets, budget, options).run()


class _ReferenceSearch:
    """Finds the files that hold the targets' name, and resolves each occurrence there."""

    def __init__(
        self, resolver: Resolver, targets: Sequence[Symbol], budget: ReadBudget, options: SearchOptions
    ) -> None:
        self._resolver = resolver
        self._budget = budget
        self._options = options
        # An ordered set.
        self._targets = dict.fromkeys(targets)
        self._name = targets[0].name
        self._meanings = Meanings(resolver, targets, options.deleted)
        self._attributes = {(each.source, each.definition.symbol): each for each in targets if each.is_data}
        # Names that mean a target wherever they are.
        # The name by which another language of the family reads a getter.
        self._property_names = {name for each in targets if (name := each.language.property_name_of(each))}
        self._names = {self._name, *(name for each in targets for name in each.other_names)}
        # Names that mean one where they are called or imported, each with the file that gives it that meaning.
        self._aliases: dict[str, Source] = {}
        # The files that export a target as a whole, so that it may be imported under any name.
        self._exporters = {each.source for each in targets if each.may_be_default_export}
        self._found = NameUses()
        self._seen: set[tuple[Source, str]] = set()
        # By the file and the expression.
        self._known: dict[tuple[Source, int], Symbol | Meaning] = {}

    def run(self) -> NameUses:
        searched = set(self._names)
        exporters = set(self._exporters)
        self._read(self._files_with_name() | self._importers_of(exporters), self._names)
        self._add_property_reads()
        while (aliases := set(list(self._aliases)[:_MAX_ALIASES]) - searched) or self._exporters > exporters:
            ids = self._importers_of(self._exporters - exporters) | {self._aliases[each].id for each in aliases}
            searched |= aliases
            exporters |= self._exporters
            self._read(ids | self._ids_with_any(["calls", "imports"], aliases), aliases)
        return self._found

    def _add_property_reads(self) -> None:
        store = self._resolver.store
        family = next(iter(self._targets)).language.family
        readers = [
            term("tags", e.name) for e in all_languages() if e.family == family and e.reads_getters_as_properties
        ]
        for name in self._property_names:
            files = store.find(all_of(holding_name(name), any_of(readers)))
            for source in read_within(store, files, self._budget):
                if self._options.files is None or source.id in self._options.files:
                    self._found.references += self._property_reads(source, name)

    def _property_reads(self, source: Source, name: str) -> Iterator[Reference]:
        owners = {each.parent for each in self._targets}
        for at in source.occurrences(name):
            place = source.references.place_at(at)
            if place and source.references.expression(place.expression)[0] == Form.MEMBER:
                value = self._resolver.referent(source, place.expression)
                # It may resolve to the private field behind the getter.
                if value is None or (isinstance(value, Defined) and value.symbols[0].parent in owners):
                    yield Reference(source, at, Use.CALL, None, source.symbol_around(at))

    # --- Which files to read

    @cached_property
    def _family(self) -> Query:
        return any_of(map(in_family, {each.language for each in self._targets}))

    def _ids_with_any(self, fields: Iterable[str], words: Iterable[str]) -> set[int]:
        terms = [(field, word) for field in fields for word in words]
        return set(self._resolver.store.ids(self._family, terms)) if terms else set()

    def _files_with_name(self) -> set[int]:
        store = self._resolver.store
        mention = any_of(map(holding_name, self._names))
        if not self._options.edges_only:
            return set(store.ids(mention))
        own = {each.source.id for each in self._targets}
        if self._private_paths:
            return own.union(store.ids(mention, [("imports", word) for word in self._words_including_targets()]))
        if any(map(_is_used_without_a_call_or_import, self._targets)):
            return set(store.ids(all_of(self._family, mention)))
        return self._ids_with_any(["calls", "imports"], self._names) | own

    def _words_including_targets(self) -> set[str]:
        return {word for path in self._private_paths for word in imported_words(path, "")}

    def _importers_of(self, exporters: set[Source]) -> set[int]:
        return self._ids_with_any(["imports"], {word for each in exporters for word in words_importing(each.path)})

    def _read(self, ids: set[int], names: set[str]) -> None:
        store = self._resolver.store
        for source in read_within(store, self._in_order(ids, names), self._budget):
            # The index also names files that have the word only in another case.
            if self._exporters or source.language.ignores_case or any(map(source.holds_text, names)):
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
        near = self._ids_with_any(["imports"], owners | self._words_including_targets())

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
                    elif alias := self._alias_made_by(outcome):
                        local_aliases.add(alias)
                        pending.append(alias)
                elif is_counted:
                    found.as_definitions += outcome is Meaning.DEFINITION
                    found.as_other_symbols += outcome is Meaning.OTHER_SYMBOL
                    if outcome is Meaning.MENTION:
                        found.mentions.append(Mention(source, at))
        if self._exporters and (source, "") not in self._seen:
            self._seen.add((source, ""))
            unbound = self._unbound_imports(source)
            found.references += [each for each in unbound if source.code.rfind(b"\n", 0, each.at) not in import_lines]
        self._resolver.store.steps += count // _OCCURRENCES_PER_STEP

    def _unbound_imports(self, source: Source) -> Iterator[Reference]:
        """The imports of a default export that give it no name, as in `app.use(require("./log"))`."""
        for each in source.imports_as(""):
            if each.name == "default" and isinstance(target := self._meaning_of_import(source, each), Symbol):
                yield Reference(source, each.at, Use.PASSED, target, source.symbol_around(each.at))

    def _imports_of_targets(self, source: Source, names: set[str]) -> dict[str, Symbol | Meaning]:
        """The meaning on each import that is of a target, or may be, by its name and by its alias."""
        has_defaults = source.language.has_default_exports
        found = {}
        for each in source.facts.imports:
            is_default = has_defaults and each.name in ("default", "")
            if each.name in names or (is_default and (self._exporters or each.alias in names)):
                meaning = self._meaning_of_import(source, each)
                if meaning is Meaning.OTHER_SYMBOL:
                    continue
                if not each.alias:
                    continue
                if each.alias not in self._names and (not isinstance(meaning, Symbol) or meaning.is_member):
                    self._meanings.unresolved_aliases.add(each.alias)
                found[each.alias] = meaning
                if not is_default:
                    found[each.name] = meaning
                if meaning is not Meaning.BY_NAME:  # The file may export it again.
                    if each.alias == "default" or each.alias in source.exported_names:
                        self._exporters.add(source)
                    if each.alias != "default":
                        self._aliases.setdefault(each.alias, source)
        return found

    def _meaning_of_import(self, source: Source, imported: Import) -> Symbol | Meaning:
        resolver = self._resolver
        value = resolver.as_used(resolver.linker.imported(source, [imported]), imported.alias)
        name = imported.alias if imported.name in ("default", "") else imported.name
        meaning = self._meanings.of_value(source, value or Unlinked(name), name, has_receiver=False)
        return Meaning.OTHER_SYMBOL if meaning is Meaning.MENTION else meaning

    def _occurrence(
        self, source: Source, at: int, name: str, imports: dict[str, Symbol | Meaning], local_aliases: set[str]
    ) -> Reference | Meaning:
        language = source.language
        if (source, at) in self._meanings.definitions:
            return Meaning.DEFINITION
        if not language.is_parsed or source.is_text(at):
            return Meaning.MENTION
        if source.is_in_import(at):
            return self._in_import(source, at, name, imports)
        if self._is_out_of_reach(source):
            return Meaning.OTHER_SYMBOL
        has_sigil = at > 0 and source.code[at - 1] in language.sigils
        place = source.references.place_at(at)
        # In a component's script, `$count` may read the store `count`.
        if has_sigil and not place and not language.component:
            place = source.references.place_at(at - 1)
        definitions = source.named_at(name, at) if self._attributes or not place or place.use == Use.WRITTEN else []
        if definitions:
            attribute = self._attributes.get((source, definitions[0].definition.symbol))
            if attribute and definitions[0].is_data and (place or definitions[0].declaration.value):
                return Reference(source, at, Use.WRITTEN, attribute, source.symbol_around(at))
            # In `this.size = 1`, the definition may also be a use of a setter, or of a base's field.
            if not place or source.references.expression(place.expression)[0] not in (Form.MEMBER, Form.KEY):
                return self._meaning_of_definition(definitions[0])
        if not place:
            return self._unanalysed(source, at, name)
        if place.use >= Use.BOUND:
            return self._as_fixture(source, at, name, place)
        key = source, place.expression
        if key not in self._known or name in local_aliases:
            self._known[key] = self._meanings.of_expression(source, place.expression, name in local_aliases)
        if definitions and self._known[key] in (Meaning.BY_NAME, Meaning.LIKELY):
            return Meaning.OTHER_SYMBOL
        return self._reference(source, at, place, self._known[key])

    def _is_out_of_reach(self, source: Source) -> bool:
        """Whether the targets are private to other files, as a `static` is. Then this one need not be parsed."""
        if not self._private_paths or source.path in self._private_paths or not source.language.has_headers:
            return False
        included = self._resolver.linker.headers.included_code(source)
        return self._private_paths.isdisjoint(included)

    @cached_property
    def _private_paths(self) -> set[str]:
        """The targets' files, if all are private to them."""
        are_private = all(each.is_file_private and each.language.has_headers for each in self._targets)
        return {each.path for each in self._targets} if are_private else set()

    def _in_import(
        self, source: Source, at: int, name: str, imports: dict[str, Symbol | Meaning]
    ) -> Reference | Meaning:
        meaning = imports.get(name)
        if meaning is None:
            is_imported = any(name in (each.name, each.alias) for each in source.facts.imports)
            # What is left is a part of a path, as in `import shop.Cart.Line`.
            if is_imported or not any(each.is_type and each.name == name for each in self._targets):
                return Meaning.OTHER_SYMBOL
        target = meaning if isinstance(meaning, Symbol) else None
        user = source.symbol_around(at) if source.scope_around(at) else None
        return Reference(source, at, Use.IMPORTED, target, user, is_broken=meaning is Meaning.BROKEN)

    def _meaning_of_definition(self, symbol: Symbol) -> Meaning:
        is_part = symbol.definition.kind == "extension" and self._resolver.hierarchy.class_of(symbol) in self._targets
        return Meaning.DEFINITION if is_part else Meaning.OTHER_SYMBOL

    def _unanalysed(self, source: Source, at: int, name: str) -> Reference | Meaning:
        """For a name in code that has no expression: in a macro, a syntax error, or a language known by name only."""
        if at in source.marks("label"):
            return Meaning.OTHER_SYMBOL
        if not self._meanings.is_in_family(source):
            return Meaning.MENTION
        end = at + len(name.encode())
        beside = source.code[max(0, at - 1) : at] + source.code[end : end + 1]
        if any(each in source.language.name_characters for each in beside):
            return Meaning.OTHER_SYMBOL  # It is a part of a longer name, such as `cart-total`.
        if source.language.ignores_case and name.lower() == self._name.lower():
            name = self._name
        if name not in self._names or not any(self._meanings.could_mean(source, name, each) for each in (True, False)):
            return Meaning.OTHER_SYMBOL
        use = Use.CALL if at in source.marks("call") else Use.SUBCLASS if source.mark_around("base", at) else Use.READ
        return Reference(source, at, use, None, source.symbol_around(at))

    def _as_fixture(self, source: Source, at: int, name: str, place: Place) -> Reference | Meaning:
        if place.use == Use.PARAMETER and place.user >= 0 and self._has_fixture:
            user = Symbol(source, place.user)
            if (fixture := self._resolver.linker.fixture_for(user, name)) in self._targets:
                return Reference(source, at, Use.PASSED, fixture, user)
        return Meaning.OTHER_SYMBOL

    @cached_property
    def _has_fixture(self) -> bool:
        return any(each.is_fixture for each in self._targets)

    def _reference(self, source: Source, at: int, place: Place, meaning: Symbol | Meaning) -> Reference | Meaning:
        if meaning is Meaning.OTHER_SYMBOL or meaning is Meaning.MENTION:
            return meaning
        use = Use(place.use)
        target = meaning if isinstance(meaning, Symbol) else None
        if use is Use.CALL and self._meanings.are_data and at not in source.marks("call"):
            use = Use.READ  # As in `handlers[name]()`.
        elif use in (Use.READ, Use.PASSED) and source.language.calls_without_parentheses and self._is_function:
            use = Use.CALL
        if use is Use.DECORATOR or ((use is not Use.CALL or place.user < 0) and source.mark_around("decorator", at)):
            user = source.symbol_on_line(source.line_of(at))
        else:
            user = Symbol(source, place.user) if place.user >= 0 else None
        is_broken, is_likely = meaning is Meaning.BROKEN, meaning is Meaning.LIKELY
        return Reference(source, at, use, target, user, is_broken=is_broken, is_likely=is_likely)

    @cached_property
    def _is_function(self) -> bool:
        return next(iter(self._targets)).definition.kind == "function"

    def _alias_made_by(self, reference: Reference) -> str | None:
        """The other name that a function or class gets here, as in `b = a`. Other files are searched for it too."""
        source, user = reference.source, reference.user
        if self._meanings.are_data:
            return None
        name_at = source.references.alias_given_to(reference.at)
        if reference.target is None:
            # Of a function that is taken from something unknown, only the variable is followed.
            if name_at is not None and not source.named_at(source.word_at(name_at), name_at):
                return source.word_at(name_at)
            # `#define NEW old` and the like have no expression, and define a name on one line.
            is_made = user is not None and (user.definition.kind == "signature" or user.language.is_macro(user))
            if user and is_made and user.name != self._name and not source.references.place_at(reference.at):
                self._meanings.wrappers.add(user)
                self._aliases.setdefault(user.name, source)
            return None
        if name_at is None:
            is_wrapped = reference.use is Use.PASSED and user is not None and user.is_data and user.parent is None
            if is_wrapped and user and source.references.expression(user.declaration.value)[0] == Form.CALL:
                self._meanings.wrappers.add(user)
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


def _is_used_without_a_call_or_import(symbol: Symbol) -> bool:
    is_in_namespace = symbol.is_type and symbol.language.has_namespaces
    return symbol.is_data or is_in_namespace or symbol.is_fixture or bool(symbol.declaration.is_getter)
