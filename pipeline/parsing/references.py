"""Turns the matches of a language's reference query into a file's references.

`CAPTURES` lists what a pattern may capture. Several patterns may say things of one node; where they disagree on what
it is, the first wins.
"""

import logging
import re
import threading
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from tree_sitter import Node

from ..languages import Language
from .expressions import (
    INTERSECTION,
    MAPPING,
    SEQUENCE,
    TUPLE,
    UNKNOWN,
    Arity,
    Declaration,
    ExpressionTable,
    FileReferences,
    Form,
    Part,
    Place,
    Use,
    Wanted,
)
from .facts import FileFacts
from .nesting import Nesting
from .scopes import Scope, ScopeKind, Scopes, Variable
from .syntax import grammar_of

_NAMES = {
    "name": "an identifier. One that another pattern gives a role, such as `@property`, needs no exception here",
    "type_name": "an identifier that can only mean a type",
    "own_member": "a member of the current object that is written with no receiver",
}
_LITERALS = {
    **dict.fromkeys(["string", "integer", "float", "boolean", "character"], "a value of that built-in type"),
    "null": "no value",
    "builtin": "the keyword of a built-in type, or a literal of some other one. `@word` may name it",
}
_OPERATIONS = {
    "member": "the `@property` of `@of`",
    "call": "a call of `@of`, or of its `@property`, with `@type_arguments`, `@arguments` and a `@trailing` one",
    "new": "a new object of the type `@of`, with `@type_arguments`, `@arguments` and an `@initializer`",
    "path": "a chain that the grammar keeps flat. Each child is a name, a generic, another path or a step",
    "step": "a link of a path, with a `@property`, `@type_arguments` or `@arguments`",
    "sum": "arithmetic on `@of` and `@or`, or their concatenation",
    "same": "what stands for `@of`: brackets, a pointer, an optional type",
    "cast": "a value of the `@type`, made from `@of`",
    "index": "`@of` with `@arguments` in brackets: an element, or a generic type",
    "generic": "the type or function `@of`, with type `@arguments`",
    "await": "what `@of` holds once it is awaited or unwrapped",
    "either": "`@of` or `@or`",
    "both": "a type that is `@of` and `@or` at once",
    "sequence": "the type of an array of `@of`",
    "mapping": "the type of a map from `@or` to `@of`",
    "list": "an array of its children",
    "tuple": "a tuple of its children, or a pattern that unpacks one",
    "record": "an object whose children are pairs, or a pattern that unpacks one",
    "pair": "a `@key` with its `@value`",
    "quoted": "a type whose dotted name is in the string `@of`",
    "module": "the module whose path is the string `@of`, as in `require(…)`",
    "lambda": "an anonymous function, or a function's type. It is a scope",
}
_BINDINGS = {
    "variable": "a name or a pattern that is bound to a `@type`, a `@value`, `@each` item of something, its `@keys` or "
    "its `@elements`. `@unset` says that its value comes later",
    "narrowed": "a variable that has another `@type` `@in` one node",
    "parameter": "a variable that takes an argument. It may be `@optional`, the `@rest`, or an `@extended` receiver",
    "field": "the name of a definition that no scope binds, with its `@type`, `@value` or `@extended` type",
    "assigned": "a variable that is given another `@value`",
    "type_parameter": "a generic's parameter, with its bound as `@type`",
    "outer": "a name that the function assigns but does not bind",
    "block": "a scope that is no function. With a `@type`, it is the body of an anonymous subclass",
}
_ROLES = {
    "returns": "the declared result of the function around it",
    "returned": "an expression that it returns",
    "yielded": "an expression that it yields",
    "getter": "the name of a function that is called by reading it",
    "stub": "the name of a method whose body only says that an override must run, in a language with no interfaces",
    "case": "a label of a switch on `@of`: a member of its enum, or else any constant",
    "setter": "a property whose assignment calls the method of its name with `=` added",
    "base": "what the type around it extends, where the `base` marks miss it or its `@type_arguments`",
    "label": "a keyword argument's name, or a key with no object",
    "named": "an argument that is not passed by position",
    "spread": "an argument that stands for several",
}
_USES = {
    "passed": Use.PASSED,
    "written": Use.WRITTEN,
    "declared": Use.DECLARED,
    "called": Use.CALL,
    "caught": Use.CAUGHT,
    "raised": Use.RAISED,
    "decorator": Use.DECORATOR,
}
CAPTURES = _NAMES | _LITERALS | _OPERATIONS | _BINDINGS | _ROLES | dict.fromkeys(_USES, "a name that is used so")

_PARTS_BY_CAPTURE = {"each": Part.ITERATED, "keys": Part.KEY, "elements": Part.ELEMENT}
_DOTTED_NAME = re.compile(r"\w+(?:\.\w+){0,8}")
_MAX_ITEMS = 32
_MAX_PATTERN_DEPTH = 6

# The nodes of all that is said of one node, by the name of their capture.
_Match = dict[str, list[Node]]

# A language has one parser, and the API's threads may all need it.
_parsing = threading.Lock()
log = logging.getLogger(__name__)


def extract_references(language: Language, source: bytes, facts: FileFacts) -> FileReferences:
    """Parse a file whose facts are known, and return its references. If that fails, it has none."""
    grammar = grammar_of(language)
    try:
        with _parsing:
            root = grammar.parse(language.parsed_text(source))
            matches = grammar.reference_matches(root)
        return _ReferenceCollector(language, source, facts, root, matches).collect()
    except Exception:  # No file may stop the pipeline, or fail a question.
        log.warning("The names in a %s file are matched by name only.", language.name, exc_info=True)
        return FileReferences()


class _Binding(NamedTuple):
    node: Node
    match: _Match
    scope: Scope
    is_parameter: bool
    variable: Variable | None


class _ReferenceCollector:
    """Declares the variables, binds the names, and then builds expressions from the leaves of the tree upwards."""

    def __init__(
        self, language: Language, source: bytes, facts: FileFacts, root: Node, matches: list[tuple[int, _Match]]
    ) -> None:
        self._language = language
        self._source = source
        self._facts = facts
        self._root = root
        self._table = ExpressionTable()
        # By the capture, and then by its node's id.
        self._matches: dict[str, dict[int, _Match]] = defaultdict(dict)
        self._operations: dict[int, tuple[int, str, _Match]] = {}
        self._narrowings: list[_Match] = []
        self._sort(matches)
        lambdas = [match[kind][0] for _, kind, match in self._operations.values() if kind == "lambda"]
        # The slot for each anonymous class's base, by the id of its body.
        blocks = self._matches["block"]
        self._anonymous_bases = {body: self._table.new_slot() for body in blocks if "type" in blocks[body]}
        self._scopes = Scopes(
            language, source, facts, self._table, lambdas, self._nodes("block"), self._anonymous_bases
        )
        self._definition_at = {each.name_at: number for number, each in enumerate(facts.definitions)}
        self._declarations: dict[int, dict[str, int]] = defaultdict(dict)

        # By a node's id: its expression; the names that it is about, such as `b` in `a.b(c)`; and the slot for the
        # value that its surroundings expect of it.
        self._expressions: dict[int, int] = {}
        self._subjects: dict[int, list[int]] = {}
        self._expected: dict[int, int] = {}
        # By a name's offset.
        self._named: dict[int, int] = {}
        self._uses: dict[int, Use] = {}
        self._aliases: dict[int, int] = {}
        self._invoked: set[int] = set()
        self._callees = {node.id for node in self._nodes("called")}

    def _sort(self, matches: list[tuple[int, _Match]]) -> None:
        kinds_of_pattern: dict[tuple[int, int], list[str]] = {}
        for pattern, match in matches:
            key = pattern, len(match)
            if key not in kinds_of_pattern:
                kinds_of_pattern[key] = [name for name in match if name in CAPTURES]
            for kind in kinds_of_pattern[key]:
                if kind not in match:
                    continue
                node = match[kind][0].id
                if kind == "narrowed":
                    self._narrowings.append(match)
                elif kind not in _OPERATIONS:
                    known = self._matches[kind].get(node)
                    self._matches[kind][node] = match | known if known else match
                elif (earlier := self._operations.get(node)) is None:
                    self._operations[node] = pattern, kind, match
                else:
                    first, second = sorted([earlier, (pattern, kind, match)], key=lambda each: each[0])
                    self._operations[node] = (*first[:2], second[2] | first[2]) if earlier[1] == kind else first

    def _nodes(self, kind: str) -> list[Node]:
        return [match[kind][0] for match in self._matches[kind].values()]

    def _text(self, node: Node) -> str:
        start, end = node.byte_range
        return self._source[start:end].decode(errors="replace")

    def collect(self) -> FileReferences:
        self._scopes.declare_definitions(members={node.start_byte for node in self._nodes("field")})
        type_parameters = self._declare_type_parameters()
        bindings = self._declare_variables()
        function_slots = {each.node.id: self._table.new_slot() for each in self._scopes.functions() if each.node}
        self._add_leaves()
        operations = [(match[kind][0], kind, match) for _, kind, match in self._operations.values()]
        # A node has fewer descendants than any node around it.
        for node, kind, match in sorted(operations, key=lambda each: each[0].descendant_count):
            if kind == "lambda":
                self._expressions[node.id] = self._table.held_in(function_slots[node.id])
            else:
                self._expressions[node.id] = self._operation(node, kind, match)
        for node, match in self._matches["case"].items():
            name = match["case"][0]
            word = self._table.word(self._text(name))
            self._add_name(name, self._table.add(Form.INHERITED, word, self._expressions[node], self._of(match)))
        for slot, match in type_parameters:
            self._table.slots[slot] = self._declared_type(match)
        for body, slot in self._anonymous_bases.items():
            self._table.slots[slot] = self._declared_type(self._matches["block"][body])
        self._add_values(bindings)
        self._add_functions(bindings, function_slots)
        self._add_bases()
        return self._finish()

    # --- Expressions and what is expected of them

    def _of(self, match: _Match, capture: str = "of") -> int:
        return self._expressions.get(match[capture][0].id, UNKNOWN) if capture in match else UNKNOWN

    def _expectation(self, node: Node) -> int:
        """An expression for what the node's surroundings expect. They fill it in later, with `_expect`."""
        if node.id not in self._expected:
            self._expected[node.id] = self._table.new_slot()
        return self._table.held_in(self._expected[node.id])

    def _expect(self, node: Node, expression: int) -> None:
        if expression and node.id in self._expected:
            self._table.slots[self._expected[node.id]] = expression

    def _declared_type(self, match: _Match) -> int:
        """An instance of the match's `@type`, unless it leaves the type to be inferred."""
        if "type" not in match or self._text(match["type"][0]) in self._language.inferred_types:
            return UNKNOWN
        return self._table.add(Form.INSTANCE, self._of(match, "type"))

    # --- Declarations

    def _declare_type_parameters(self) -> list[tuple[int, _Match]]:
        """Returns the slot for the bound of each."""
        bounds = []
        counts: dict[Scope, int] = defaultdict(int)
        for node in sorted(self._nodes("type_parameter"), key=lambda node: node.start_byte):
            scope = self._scopes.at(node.start_byte)
            slot = self._table.new_slot()
            parameter = self._table.add(Form.TYPE_PARAMETER, counts[scope], scope.definition, self._table.held_in(slot))
            counts[scope] += 1
            if scope.kind is not ScopeKind.FILE:
                self._scopes.declare_type_parameter(self._text(node), scope, parameter)
            self._uses[node.start_byte] = Use.BOUND
            bounds.append((slot, self._matches["type_parameter"][node.id]))
        return bounds

    def _declare_variables(self) -> list[_Binding]:
        matches = dict(self._matches["variable"])
        for node, match in self._matches["parameter"].items():
            matches[node] = matches.get(node, {}) | match
        outer = {(self._scopes.at(node.start_byte), self._text(node)) for node in self._nodes("outer")}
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
                self._scopes.declare_field(self._text(node), scope, self._definition_at[at])
            if node.id in self._matches["name"] and not is_defined_here:
                name = self._text(node)
                if (scope, name) not in outer:
                    visible_from = self._end_of_declaration(node, match, matches)
                    variable = self._scopes.declare_variable(name, scope, visible_from, is_parameter)
                self._uses[at] = Use.WRITTEN if variable is None else Use.PARAMETER if is_parameter else Use.BOUND
                if variable:
                    self._named[at] = self._table.add(Form.VARIABLE, self._table.word(name), variable.slot)
            if (variable or is_defined_here) and not _gives_a_value(match):
                self._expectation(node)
            if is_parameter and scope.node and "type" not in match:
                self._expectation(scope.node)
            bindings.append(_Binding(node, match, scope, is_parameter, variable))
        for match in self._narrowings:
            node, at = match["narrowed"][0], match["in"][0].start_byte
            scope = self._scopes.at(at)
            variable = self._scopes.declare_variable(self._text(node), scope, at, is_parameter=False)
            bindings.append(_Binding(node, match, scope, False, variable))
        return bindings

    def _end_of_declaration(self, node: Node, match: _Match, all_bound: dict[int, _Match]) -> int:
        """Where a variable comes into sight. In `url := url.Parse(text)`, the second `url` is still the old one."""
        if not (self._language.hoists_variables or _gives_a_value(match) or "parameter" in match):
            pattern = node
            for _ in range(_MAX_PATTERN_DEPTH):
                if (pattern := pattern.parent) is None or _gives_a_value(match := all_bound.get(pattern.id, {})):
                    break
        sources = [match[each][0] for each in ("type", "value", *_PARTS_BY_CAPTURE) if each in match]
        return max(each.end_byte for each in (node, *sources))

    # --- Names and literals

    def _add_leaves(self) -> None:
        table = self._table
        for kind in _LITERALS:
            literal = table.add(Form.NULL) if kind == "null" else table.builtin(kind, [])
            for node in self._nodes(kind):
                self._expressions[node.id] = literal
        for node, match in self._matches["builtin"].items():
            word = (match.get("word") or match["builtin"])[0]
            if not word.named_child_count:
                self._expressions[node] = table.builtin(self._text(word), [])

        not_bare = {node.id for node in self._nodes("label")}
        for _, kind, match in self._operations.values():
            if "property" in match and (kind != "call" or "of" in match):
                not_bare.add(match["property"][0].id)
            elif kind == "call" and (callee := match.get("property") or match.get("of")):
                self._callees.add(callee[0].id)
        for node in self._nodes("label"):
            self._add_name(node, table.add(Form.KEY, table.word(self._text(node))))

        for node in self._nodes("own_member"):
            this = self._scopes.expression_of(self._language.self_words[0], node.start_byte, Wanted.VALUE)
            self._add_name(node, table.add(Form.MEMBER, table.word(self._text(node)), Wanted.VALUE, this))

        marked = self._facts.offsets("base")
        bases = Nesting(sorted(((start, end), True) for start, end in zip(marked[::2], marked[1::2], strict=True)))
        values = {match["value"][0].id for match in self._matches["field"].values() if "value" in match}
        for kind, wanted in (("name", Wanted.VALUE), ("type_name", Wanted.TYPE)):
            for node in self._nodes(kind):
                at = node.start_byte
                if node.id in not_bare:
                    continue
                if at in self._definition_at and node.id not in values and at not in self._named:
                    if kind == "type_name":  # `struct cart { … } cart;` uses the type where it defines it.
                        defined = table.listed([self._definition_at[at]])
                        self._expressions[node.id] = table.add(Form.DEFINED, table.word(""), wanted, defined)
                elif self._uses.get(at) in (Use.BOUND, Use.PARAMETER) and at in self._named:
                    self._expressions[node.id] = self._named[at]
                else:
                    here = Wanted.CALLABLE if node.id in self._callees and kind == "name" else wanted
                    self._add_name(node, self._scopes.expression_of(self._text(node), at, here, bool(bases.at(at))))

    def _add_name(self, node: Node, expression: int) -> None:
        at = node.start_byte
        self._named[at] = self._expressions[node.id] = expression
        self._subjects[node.id] = [at]
        self._invoked.discard(at)

    # --- Operations

    def _operation(self, node: Node, kind: str, match: _Match) -> int:
        table = self._table
        of = self._of(match)
        match kind:
            case "member":
                return self._member(node, match["property"][0], of, is_called=node.id in self._callees)
            case "call" | "new":
                return self._call(node, Form.CALL if kind == "call" else Form.NEW, self._callee(node, match), match)
            case "path":
                return self._path(node)
            case "sum":
                return table.add(Form.SUM, of, self._of(match, "or"))
            case "same" | "await":
                self._pass_on(node, match.get("of", []))
                if kind == "same":
                    return of
                if match["of"][0].id in self._expected:  # It is a pattern, such as `Some(x)`.
                    self._expect(match["of"][0], table.add(Form.PART, self._expectation(node), Part.AWAITED))
                return table.add(Form.PART, of, Part.AWAITED)
            case "either" | "both":
                self._pass_on(node, match.get("of", []) + match.get("or", []))
                operands = [of, self._of(match, "or")]
                return table.either(operands) if kind == "either" else table.builtin(INTERSECTION, operands)
            case "cast":
                instance = self._declared_type(match)
                for each in match.get("of", []):
                    self._expect(each, instance)
                return instance or of
            case "index" | "generic":
                self._subjects[node.id] = self._subjects.get(match["of"][0].id, [])
                arguments = table.listed(self._values_of(_arguments(match)[:_MAX_ITEMS]))
                return table.add(Form.INDEX if kind == "index" else Form.GENERIC, of, arguments)
            case "sequence":
                return table.builtin(SEQUENCE, [of])
            case "mapping":
                return table.builtin(MAPPING, [self._of(match, "or"), of])
            case "list" | "tuple" | "record":
                return self._collection(node, kind)
            case "quoted":
                return self._quoted(match["of"][0])
            case "module":
                return table.add(Form.MODULE, table.word(self._text(match["of"][0]).strip("\"'`")))
        return UNKNOWN

    def _values_of(self, nodes: Iterable[Node]) -> list[int]:
        return [self._expressions.get(each.id, UNKNOWN) for each in nodes]

    def _pass_on(self, node: Node, operands: list[Node]) -> None:
        """Let a node stand for its operands: it is about their names, and what is expected of it is of them."""
        self._subjects[node.id] = [at for each in operands for at in self._subjects.get(each.id, ())][:_MAX_ITEMS]
        for each in operands:
            if each.id in self._expected:
                self._expect(each, self._expectation(node))

    def _member(self, node: Node, name: Node, receiver: int, is_called: bool) -> int:
        wanted = Wanted.TYPE if name.id in self._matches["type_name"] else Wanted(is_called)
        word = self._text(name) + ("=" if name.id in self._matches["setter"] else "")
        member = self._table.add(Form.MEMBER, self._table.word(word), wanted, receiver)
        self._add_name(name, member)
        self._subjects[node.id] = [name.start_byte]
        return member

    def _path(self, node: Node) -> int:
        first, *links = self._links(node) or [node]
        expression = self._expressions.get(first.id, UNKNOWN)
        self._subjects[node.id] = self._subjects.get(first.id, [])
        for link in links:
            _, kind, match = self._operations.get(link.id, (0, "", {}))
            is_called = kind == "step" and "arguments" in match
            if kind == "generic":
                match = {"property": match["of"], "type_arguments": match["arguments"]}
            elif link.id in self._subjects and not kind:
                match = {"property": [link]}
            elif kind != "step":
                expression = UNKNOWN
                continue
            if "property" in match:
                is_last_callee = link is links[-1] and node.id in self._callees
                expression = self._member(node, match["property"][0], expression, is_called or is_last_callee)
            if is_called:
                expression = self._call(node, Form.CALL, expression, match)
            else:
                expression = self._with_type_arguments(expression, match)
        return expression

    def _links(self, path: Node) -> list[Node]:
        links = []
        unvisited = path.named_children[::-1]
        while unvisited and len(links) < _MAX_ITEMS:
            child = unvisited.pop()
            if self._operations.get(child.id, (0, ""))[1] == "path":
                unvisited += child.named_children[::-1]
            elif not child.is_extra:
                links.append(child)
        return links

    def _with_type_arguments(self, generic: int, match: _Match) -> int:
        if "type_arguments" not in match:
            return generic
        arguments = self._values_of(match["type_arguments"][0].named_children[:_MAX_ITEMS])
        return self._table.add(Form.GENERIC, generic, self._table.listed(arguments))

    def _callee(self, node: Node, match: _Match) -> int:
        if "property" in match and "of" in match:
            return self._member(node, match["property"][0], self._of(match), is_called=True)
        capture = "property" if "property" in match else "of"
        self._subjects[node.id] = self._subjects.get(match[capture][0].id, []) if capture in match else []
        return self._of(match, capture)

    def _call(self, node: Node, form: Form, callee: int, match: _Match) -> int:
        table = self._table
        arguments = _arguments(match)
        ids = [each.id for each in arguments]
        listed = UNKNOWN
        if "arguments" in match or "trailing" in match:
            if not self._matches["named"].keys().isdisjoint(ids):
                listed = table.listed([UNKNOWN] * len(ids))
            elif len(ids) <= _MAX_ITEMS and self._matches["spread"].keys().isdisjoint(ids):
                listed = table.listed(self._values_of(arguments))
        call = table.add(form, self._with_type_arguments(callee, match), listed)

        for at in self._subjects[node.id]:
            if at not in self._invoked:  # In `f()()`, the first call is that of `f`.
                self._invoked.add(at)
                self._named[at] = call
                self._uses[at] = Use.CALL
        for position, argument in enumerate(arguments):
            if argument.id in self._expected:
                self._expect(argument, table.add(Form.ARGUMENT, call, position))
            for at in self._subjects.get(argument.id, ()):
                self._uses.setdefault(at, Use.PASSED)
        for each in match.get("initializer", []):
            self._expect(each, call)
        return call

    def _collection(self, node: Node, kind: str) -> int:
        table = self._table
        children = [each for each in node.named_children if not each.is_extra]
        if kind == "tuple":
            if len(children) == 1 and self._language.has_multiple_results:
                self._pass_on(node, children)
                return self._values_of(children)[0]
            # In `(x, y int)`, one child stands for two.
            children = [each for each in children for _ in each.children_by_field_name("name") or [each]]
            self._subjects[node.id] = [at for each in children[:_MAX_ITEMS] for at in self._subjects.get(each.id, ())]
        for position, child in enumerate(children):
            _, child_kind, match = self._operations.get(child.id, (0, "", {}))
            if child_kind == "pair":
                self._add_pair(match, self._expectation(node))
            elif child.id in self._expected:
                part = (Form.ITEM, position) if kind == "tuple" else (Form.PART, Part.ELEMENT)
                self._expect(child, table.add(part[0], self._expectation(node), part[1]))
        values = self._values_of(children[:_MAX_ITEMS])
        if kind == "record":
            return UNKNOWN
        return table.builtin(TUPLE, values) if kind == "tuple" else table.builtin(SEQUENCE, [table.either(values)])

    def _add_pair(self, match: _Match, record: int) -> None:
        table = self._table
        key = match["key"][0]
        value = match.get("value", [None])[0]
        is_shorthand = value is not None and value.id == key.id
        is_unpacked = value is not None and value.id in self._matches["variable"]
        word = table.word(self._text(key))
        if is_unpacked:
            expression = table.add(Form.MEMBER, word, Wanted.VALUE, record)
        else:
            expression = table.add(Form.KEY, word, self._expressions.get(key.id, UNKNOWN), record)
        # `{total}` is first of all a use of the name `total`.
        if is_unpacked or not is_shorthand:
            self._named[key.start_byte] = expression
            self._uses[key.start_byte] = Use.READ if is_unpacked else Use.WRITTEN
        if value is not None:
            self._expect(value, expression)
            if is_unpacked:
                self._aliases[key.start_byte] = value.start_byte

    def _quoted(self, node: Node) -> int:
        text = self._text(node)
        if not _DOTTED_NAME.fullmatch(text):
            return UNKNOWN
        first, *rest = text.split(".")
        expression = self._scopes.expression_of(first, node.start_byte, Wanted.TYPE)
        for name in rest:
            expression = self._table.add(Form.MEMBER, self._table.word(name), Wanted.TYPE, expression)
        return expression

    # --- What variables hold, and what functions take and give

    def _given_value(self, node: Node, match: _Match) -> int:
        for capture, part in _PARTS_BY_CAPTURE.items():
            if capture in match:
                return self._table.add(Form.PART, self._of(match, capture), part)
        if "unset" in match:
            return self._table.add(Form.NULL)
        if "value" in match:
            return self._of(match, "value")
        return self._table.held_in(self._expected[node.id]) if node.id in self._expected else UNKNOWN

    def _add_values(self, bindings: list[_Binding]) -> None:
        fields = [(match["field"][0], match, None) for match in self._matches["field"].values()]
        variables = set()
        for node, match, variable in [*((each.node, each.match, each.variable) for each in bindings), *fields]:
            declared = self._declared_type(match)
            if declared and "rest" in match:
                declared = (
                    self._table.builtin(SEQUENCE, [declared]) if self._language.rest_type_is_element else declared
                )
            value = self._given_value(node, match)
            if _gives_a_value(match):
                self._expect(node, declared or value)
            for each in match.get("value", []):
                self._expect(each, declared)
                self._note_alias(node, each)
            if variable:
                variable.declared_type = variable.declared_type or declared
                variable.values.append(value)
                variables.add(variable)
            number = self._definition_at.get(node.start_byte)
            if number is not None and (declared or value):
                fields = {"extended": declared} if "extended" in match else {"type": declared, "value": value}
                self._declarations[number] |= fields

        for match in self._matches["assigned"].values():
            node = match["assigned"][0]
            if variable := self._scopes.variable_at(self._text(node), node.start_byte):
                variable.values.append(self._of(match, "value"))
        for match in self._matches["written"].values():
            for each in match.get("value", []):
                self._expect(each, self._of(match, "written"))
        for each in variables:
            self._table.slots[each.slot] = each.declared_type or self._table.either(each.values[: 8 * _MAX_ITEMS])

    def _note_alias(self, name: Node, value: Node) -> None:
        subjects = self._subjects.get(value.id, [])
        is_a_name = len(subjects) == 1 and self._named[subjects[0]] == self._expressions.get(value.id)
        if is_a_name and subjects[0] not in self._invoked and name.id not in self._operations:
            self._aliases[subjects[0]] = name.start_byte

    def _by_function(self, kind: str) -> dict[Scope | None, list[Node]]:
        nodes = defaultdict(list)
        for node in self._nodes(kind):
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
            declared = self._declared_type({"type": returns[scope]} if returns[scope] else {})
            for node in returned[scope]:
                self._expect(node, declared)
            value = table.either(self._values_of(returned[scope]))
            taken = table.listed(self._parameters(scope, parameters[scope]))
            if scope.node:
                table.slots[function_slots[scope.node.id]] = table.add(Form.FUNCTION, taken, declared or value)
            if scope.definition >= 0:
                fields = {"type": declared, "parameters": taken} | ({"value": value} if returned[scope] else {})
                if (around := self._scopes.around(scope)).is_anonymous_class:
                    fields["bases"] = table.listed([around.anonymous_base])
                if yielded[scope]:  # A generator does not give what it returns.
                    fields |= {"value": UNKNOWN, "yielded": table.either(self._values_of(yielded[scope]))}
                self._declarations[scope.definition] |= fields
        for kind in ("getter", "stub"):
            for node in self._nodes(kind):
                if (number := self._definition_at.get(node.start_byte)) is not None:
                    self._declarations[number][f"is_{kind}"] = True

    def _parameters(self, scope: Scope, bindings: list[_Binding]) -> list[int]:
        table = self._table
        parameters = []
        for node, match, *_ in bindings:
            declared = self._declared_type(match)
            if "extended" in match:
                self._declarations[scope.definition]["extended"] = declared
                continue
            if not declared and scope.node:
                self._expect(node, table.add(Form.CALLBACK_PARAMETER, self._expectation(scope.node), len(parameters)))
            elif not declared and self._language.fixture_files:
                self._expect(node, table.add(Form.FIXTURE, table.word(self._text(node)), scope.definition))
            arity = Arity.REST if "rest" in match else Arity.OPTIONAL if "optional" in match else Arity.REQUIRED
            parameters.append(table.add(Form.PARAMETER, declared, arity))
        return parameters

    def _add_bases(self) -> None:
        marked = self._facts.offsets("base")
        nodes = [self._root.descendant_for_byte_range(*span) for span in zip(marked[::2], marked[1::2], strict=True)]
        matches = {node.start_byte: {"base": [node]} for node in nodes if node}
        matches |= {match["base"][0].start_byte: match for match in self._matches["base"].values()}
        bases = defaultdict(list)
        for start, match in sorted(matches.items(), key=lambda each: each[0]):
            for at in self._subjects.get(match["base"][0].id, ()):
                self._uses[at] = Use.SUBCLASS
            scope = self._scopes.at(start)
            if scope.kind in (ScopeKind.CLASS, ScopeKind.MODULE):
                bases[scope.definition].append(self._with_type_arguments(self._of(match, "base"), match))
        for number, expressions in bases.items():
            self._declarations[number]["bases"] = self._table.listed(expressions)

    def _finish(self) -> FileReferences:
        uses = self._uses
        for at in self._facts.offsets("call")[::2]:
            uses[at] = Use.CALL
        for kind, use in _USES.items():
            for node in self._nodes(kind):
                for at in self._subjects.get(node.id, ()):
                    if use not in (Use.PASSED, Use.WRITTEN) or uses.get(at, Use.READ) in (Use.READ, Use.PASSED):
                        uses[at] = use
        definitions = self._facts.definitions
        users = Nesting(((each.start, each.end), n) for n, each in enumerate(definitions) if each.kind != "attribute")
        places = {}
        for at, expression in self._named.items():
            user = users.at(at)
            places[at] = Place(expression, uses.get(at, Use.READ), -1 if user is None else user)
        declarations = [Declaration(**self._declarations.get(number, {})) for number in range(len(definitions))]
        return self._table.finish(places, declarations, self._aliases)


def _bound_node(match: _Match) -> Node:
    return (match.get("parameter") or match["variable"])[0]


def _gives_a_value(match: _Match) -> bool:
    return any(each in match for each in ("type", "value", "unset", *_PARTS_BY_CAPTURE))


def _arguments(match: _Match) -> list[Node]:
    """The children of `@arguments`, but for comments and the operand itself, and any `@trailing` one."""
    children = match["arguments"][0].named_children if "arguments" in match else []
    operand = match["of"][0].id if "of" in match else None
    return [each for each in children if not each.is_extra and each.id != operand] + match.get("trailing", [])
