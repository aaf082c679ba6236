"""Turns the matches of a language's reference query into a file's references. captures.py lists what it may capture."""

import logging
import threading
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from tree_sitter import Node, Range

from ..languages import Language
from .captures import USES, Match, Matches
from .expressions import (
    SEQUENCE,
    UNKNOWN,
    Arity,
    Declaration,
    ExpressionTable,
    FileReferences,
    Form,
    Part,
    Place,
    Use,
)
from .facts import FileFacts
from .nesting import Nesting
from .operations import ExpressionBuilder
from .scopes import Scope, ScopeKind, Scopes, Variable
from .segments import Segment, Segments
from .syntax import grammar_of

_PARTS_BY_CAPTURE = {"each": Part.ITERATED, "keys": Part.KEY, "elements": Part.ELEMENT}
# The matches take a hundred times the source, and a larger file is nearly always generated.
_MAX_BYTES = 2**20
_MAX_PATTERN_DEPTH = 6

# A language has one parser, and the API's threads may all need it.
_parsing = threading.Lock()
log = logging.getLogger(__name__)


def extract_references(language: Language, source: bytes, facts: FileFacts) -> FileReferences:
    """Parse a file whose facts are known, and return its references. A segment for which that fails has none.

    It goes by the same segments as `PartialReferences`, so that no answer changes once these are stored.
    """
    segments = Segments(language, facts, len(source))
    return references_within(language, source, (segments[each] for each in range(len(segments))), ExpressionTable())


def references_within(
    language: Language, source: bytes, segments: Iterable[Segment], table: ExpressionTable
) -> FileReferences:
    """The references of some segments that follow one another."""
    if len(source) > _MAX_BYTES:
        return FileReferences()
    places: dict[int, Place] = {}
    declarations: list[Declaration] = []
    aliases: dict[int, int] = {}
    for segment in segments:
        found = _read_segment(language, source, segment, table)
        places |= found.places
        declarations += found.declarations
        aliases |= found.aliases
    return table.finish(places, declarations, aliases)


class _Found(NamedTuple):
    """What a segment has, besides its expressions. See `FileReferences`."""

    places: dict[int, Place]
    declarations: list[Declaration]
    aliases: dict[int, int]


def _read_segment(language: Language, source: bytes, segment: Segment, table: ExpressionTable) -> _Found:
    start, end, definitions, facts = segment
    nothing = _Found({}, [Declaration()] * len(definitions), {})
    if not source[start:end].strip():
        return nothing
    grammar = grammar_of(language)
    try:
        text = source[:start] + language.parsed_text(source[start:end])
        # References hold offsets alone, so the lines of the range need not be counted.
        only = Range((0, 0), (end, 0), start, end) if start else None
        with _parsing:
            root = grammar.parse(text, only)
            matches = grammar.reference_matches(root)
        return _ReferenceCollector(language, source, facts, definitions, root, Matches(matches), table).collect()
    except Exception:  # No file may stop the pipeline, or fail a question.
        log.warning("The names in a %s file are matched by name only.", language.name, exc_info=True)
        return nothing


class _Binding(NamedTuple):
    node: Node
    match: Match
    scope: Scope
    is_parameter: bool
    variable: Variable | None


class _ReferenceCollector:
    """Declares the variables, has the expressions built, and then says what each variable and function holds."""

    def __init__(
        self,
        language: Language,
        source: bytes,
        facts: FileFacts,
        numbers: range,
        root: Node,
        matches: Matches,
        table: ExpressionTable,
    ) -> None:
        self._language = language
        self._facts = facts
        self._definitions = definitions = {number: facts.definitions[number] for number in numbers}
        self._root = root
        self._matches = matches
        self._table = table
        lambdas = [match[kind][0] for _, kind, match in matches.operations.values() if kind == "lambda"]
        # The slot for each anonymous class's base, by the id of its body.
        blocks = matches.by_capture["block"]
        self._anonymous_bases = {body: table.new_slot() for body in blocks if "type" in blocks[body]}
        self._scopes = Scopes(
            language, source, facts, definitions, table, lambdas, matches.nodes("block"), self._anonymous_bases
        )
        self._builder = ExpressionBuilder(language, source, facts, definitions, matches, table, self._scopes)
        self._definition_at = self._builder.definition_at
        self._declarations: dict[int, dict[str, int]] = defaultdict(dict)

    def collect(self) -> _Found:
        self._scopes.declare_definitions(members={node.start_byte for node in self._matches.nodes("field")})
        type_parameters = self._declare_type_parameters()
        bindings = self._declare_variables()
        function_slots = {each.node.id: self._table.new_slot() for each in self._scopes.functions() if each.node}
        self._builder.add_leaves()
        self._builder.add_operations(function_slots)
        for slot, match in type_parameters:
            self._table.slots[slot] = self._builder.declared_type(match)
        for body, slot in self._anonymous_bases.items():
            self._table.slots[slot] = self._builder.declared_type(self._matches.by_capture["block"][body])
        self._add_values(bindings)
        self._add_functions(bindings, function_slots)
        self._add_bases()
        return self._finish()

    # --- Declarations

    def _declare_type_parameters(self) -> list[tuple[int, Match]]:
        """Returns the slot for the bound of each."""
        bounds = []
        counts: dict[Scope, int] = defaultdict(int)
        for node in sorted(self._matches.nodes("type_parameter"), key=lambda node: node.start_byte):
            scope = self._scopes.at(node.start_byte)
            slot = self._table.new_slot()
            parameter = self._table.add(
                Form.TYPE_PARAMETER, counts[scope], self._scopes.generic_of(scope), self._table.held_in(slot)
            )
            counts[scope] += 1
            if scope.kind is not ScopeKind.FILE:
                self._scopes.declare_type_parameter(self._builder.text(node), scope, parameter)
            self._builder.uses[node.start_byte] = Use.BOUND
            bounds.append((slot, self._matches.by_capture["type_parameter"][node.id]))
        return bounds

    def _declare_variables(self) -> list[_Binding]:
        matches = dict(self._matches.by_capture["variable"])
        for node, match in self._matches.by_capture["parameter"].items():
            matches[node] = matches.get(node, {}) | match
        outer = {(self._scopes.at(node.start_byte), self._builder.text(node)) for node in self._matches.nodes("outer")}
        imported = {each.at for each in self._facts.imports}
        bindings = []
        for match in sorted(matches.values(), key=lambda match: _bound_node(match).start_byte):
            node = _bound_node(match)
            at = node.start_byte
            is_parameter = "parameter" in match
            scope = self._scopes.at(at)
            variable = None
            is_defined_here = at in imported or at in self._definition_at
            if is_parameter and at in self._definition_at:  # It is a field too.
                self._scopes.declare_field(self._builder.text(node), scope, self._definition_at[at])
            if node.id in self._matches.by_capture["name"] and not is_defined_here:
                name = self._builder.text(node)
                if (scope, name) not in outer:
                    visible_from = self._end_of_declaration(node, match, matches)
                    variable = self._scopes.declare_variable(name, scope, visible_from, is_parameter)
                if variable is None:
                    self._builder.uses[at] = Use.DECLARED if self._language.has_headers else Use.WRITTEN
                else:
                    self._builder.uses[at] = Use.PARAMETER if is_parameter else Use.BOUND
                    self._builder.named[at] = self._table.add(Form.VARIABLE, self._table.word(name), variable.slot)
            if (variable or is_defined_here) and not _gives_a_value(match):
                self._builder.expectation(node)
            if is_parameter and scope.node and "type" not in match:
                self._builder.expectation(scope.node)
            bindings.append(_Binding(node, match, scope, is_parameter, variable))
        for match in self._matches.narrowings:
            node, at = match["narrowed"][0], match["in"][0].start_byte
            scope = self._scopes.at(at)
            variable = self._scopes.declare_variable(self._builder.text(node), scope, at, is_parameter=False)
            bindings.append(_Binding(node, match, scope, False, variable))
        return bindings

    def _end_of_declaration(self, node: Node, match: Match, all_bound: dict[int, Match]) -> int:
        """Where a variable comes into sight. In `url := url.Parse(text)`, the second `url` is still the old one."""
        if not (self._language.hoists_variables or _gives_a_value(match) or "parameter" in match):
            pattern = node
            for _ in range(_MAX_PATTERN_DEPTH):
                if (pattern := pattern.parent) is None or _gives_a_value(match := all_bound.get(pattern.id, {})):
                    break
        sources = [match[each][0] for each in ("type", "value", "default", *_PARTS_BY_CAPTURE) if each in match]
        return max(each.end_byte for each in (node, *sources))

    # --- What variables hold, and what functions take and give

    def _given_value(self, node: Node, match: Match) -> int:
        for capture, part in _PARTS_BY_CAPTURE.items():
            if capture in match:
                return self._table.add(Form.PART, self._builder.of(match, capture), part)
        if "unset" in match:
            return self._table.add(Form.NULL)
        if "value" in match:
            return self._builder.of(match, "value")
        return self._table.held_in(self._builder.expected[node.id]) if node.id in self._builder.expected else UNKNOWN

    def _add_values(self, bindings: list[_Binding]) -> None:
        fields = [(match["field"][0], match, None) for match in self._matches.by_capture["field"].values()]
        variables = set()
        for node, match, variable in [*((each.node, each.match, each.variable) for each in bindings), *fields]:
            declared = self._builder.declared_type(match)
            if declared and "rest" in match:
                declared = (
                    self._table.builtin(SEQUENCE, [declared]) if self._language.rest_type_is_element else declared
                )
            value = self._given_value(node, match)
            if _gives_a_value(match):
                self._builder.expect(node, declared or value)
            for each in match.get("value", []):
                self._builder.expect(each, declared)
                self._note_alias(node, each)
            if variable:
                variable.declared_type = variable.declared_type or declared
                variable.values.append(value)
                variables.add(variable)
            number = self._definition_at.get(node.start_byte)
            if number is not None and (declared or value):
                fields = {"extended": declared} if "extended" in match else {"type": declared, "value": value}
                self._declarations[number] |= fields

        for match in self._matches.by_capture["assigned"].values():
            node = match["assigned"][0]
            if variable := self._scopes.variable_at(self._builder.text(node), node.start_byte):
                variable.values.append(self._builder.of(match, "value"))
        for match in self._matches.by_capture["written"].values():
            for each in match.get("value", []):
                self._builder.expect(each, self._builder.of(match, "written"))
        for each in variables:
            self._table.slots[each.slot] = each.declared_type or self._table.either(each.values)

    def _note_alias(self, name: Node, value: Node) -> None:
        subjects = self._builder.subjects.get(value.id, [])
        is_a_name = len(subjects) == 1 and self._builder.named[subjects[0]] == self._builder.expressions.get(value.id)
        if is_a_name and subjects[0] not in self._builder.invoked and name.id not in self._matches.operations:
            self._builder.aliases[subjects[0]] = name.start_byte

    def _by_function(self, kind: str) -> dict[Scope | None, list[Node]]:
        nodes = defaultdict(list)
        for node in self._matches.nodes(kind):
            scope = self._scopes.at(node.start_byte)
            # What a function returns may itself be one.
            while scope.node and scope.span[0] == node.start_byte and scope.span[1] <= node.end_byte:
                scope = self._scopes.around(scope)
            nodes[scope.function].append(node)
        return nodes

    def _add_functions(self, bindings: list[_Binding], function_slots: dict[int, int]) -> None:
        table = self._table
        parameters = defaultdict(list)
        for each in bindings:
            if each.is_parameter and each.scope.kind is ScopeKind.FUNCTION:
                parameters[each.scope].append(each)
        returns, returned, yielded = map(self._by_function, ("returns", "returned", "yielded"))
        for scope in self._scopes.functions():
            declared = self._builder.declared_type({"type": returns[scope]} if returns[scope] else {})
            for node in returned[scope]:
                self._builder.expect(node, declared)
            value = table.either(self._builder.values_of(returned[scope]))
            taken = table.listed(self._parameters(scope, parameters[scope]))
            if scope.node:
                table.slots[function_slots[scope.node.id]] = table.add(Form.FUNCTION, taken, declared or value)
            if scope.definition >= 0:
                fields = {"type": declared, "parameters": taken} | ({"value": value} if returned[scope] else {})
                if (around := self._scopes.around(scope)).is_anonymous_class:
                    fields["bases"] = table.listed([around.anonymous_base])
                if yielded[scope]:  # A generator does not give what it returns.
                    fields |= {"value": UNKNOWN, "yielded": table.either(self._builder.values_of(yielded[scope]))}
                self._declarations[scope.definition] |= fields
        for kind in ("getter", "stub"):
            for node in self._matches.nodes(kind):
                if (number := self._definition_at.get(node.start_byte)) is not None:
                    self._declarations[number][f"is_{kind}"] = True

    def _parameters(self, scope: Scope, bindings: list[_Binding]) -> list[int]:
        table = self._table
        parameters = []
        for node, match, *_ in bindings:
            declared = self._builder.declared_type(match)
            if "extended" in match:
                self._declarations[scope.definition]["extended"] = declared
                continue
            if not declared and scope.node:
                self._builder.expect(
                    node, table.add(Form.CALLBACK_PARAMETER, self._builder.expectation(scope.node), len(parameters))
                )
            elif not declared and self._language.fixture_files:
                self._builder.expect(
                    node, table.add(Form.FIXTURE, table.word(self._builder.text(node)), scope.definition)
                )
            arity = Arity.REST if "rest" in match else Arity.OPTIONAL if "optional" in match else Arity.REQUIRED
            label = self._builder.text(match.get("label", [node])[0]) if self._language.has_overloads else ""
            parameters.append(table.add(Form.PARAMETER, declared, arity, table.word(label)))
        return parameters

    def _add_bases(self) -> None:
        marked = self._facts.offsets("base")
        nodes = [self._root.descendant_for_byte_range(*span) for span in zip(marked[::2], marked[1::2], strict=True)]
        matches = {node.start_byte: {"base": [node]} for node in nodes if node}
        matches |= {match["base"][0].start_byte: match for match in self._matches.by_capture["base"].values()}
        bases = defaultdict(list)
        for start, match in sorted(matches.items(), key=lambda each: each[0]):
            for at in self._builder.subjects.get(match["base"][0].id, ()):
                self._builder.uses[at] = Use.SUBCLASS
            scope = self._scopes.at(start)
            if scope.kind in (ScopeKind.CLASS, ScopeKind.MODULE):
                bases[scope.definition].append(
                    self._builder.with_type_arguments(self._builder.of(match, "base"), match)
                )
        for number, expressions in bases.items():
            self._declarations[number]["bases"] = self._table.listed(expressions)

    def _finish(self) -> _Found:
        uses = self._builder.uses
        uses.update(dict.fromkeys(self._facts.offsets("call")[::2], Use.CALL))
        for kind, use in USES.items():
            for node in self._matches.nodes(kind):
                for at in self._builder.subjects.get(node.id, ()):
                    if use not in (Use.PASSED, Use.WRITTEN) or uses.get(at, Use.READ) in (Use.READ, Use.PASSED):
                        uses[at] = use
        definitions = self._definitions
        users = Nesting(((each.start, each.end), n) for n, each in definitions.items() if each.kind != "attribute")
        places = {}
        for at, expression in self._builder.named.items():
            user = users.at(at)
            places[at] = Place(expression, uses.get(at, Use.READ), -1 if user is None else user)
        declarations = [Declaration(**self._declarations.get(number, {})) for number in definitions]
        return _Found(places, declarations, self._builder.aliases)


def _bound_node(match: Match) -> Node:
    return (match.get("parameter") or match["variable"])[0]


def _gives_a_value(match: Match) -> bool:
    return any(each in match for each in ("type", "value", "unset", *_PARTS_BY_CAPTURE))
