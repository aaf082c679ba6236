"""Builds a file's expressions, from the leaves of its syntax tree upwards."""

import re
from collections.abc import Iterable

from tree_sitter import Node

from ..languages import Language
from .captures import LITERAL_TYPES, Match, Matches
from .expressions import (
    INTERSECTION,
    MAPPING,
    SEQUENCE,
    TUPLE,
    UNKNOWN,
    ExpressionTable,
    Form,
    Part,
    Use,
    Wanted,
)
from .facts import Definition, FileFacts
from .nesting import Nesting
from .scopes import Scopes

_DOTTED_NAME = re.compile(r"\w+(?:\.\w+){0,8}")
_MAX_ITEMS = 32


class ExpressionBuilder:
    """Knows the expression of each node, and of each name in the code."""

    def __init__(
        self,
        language: Language,
        source: bytes,
        facts: FileFacts,
        definitions: dict[int, Definition],
        matches: Matches,
        table: ExpressionTable,
        scopes: Scopes,
    ) -> None:
        self._language = language
        self._source = source
        self._facts = facts
        self._matches = matches
        self._table = table
        self._scopes = scopes
        self._callees = {node.id for node in matches.nodes("called")}
        # The number of each definition, by the offset of its name.
        self.definition_at = {each.name_at: number for number, each in definitions.items()}
        # By a node's id: its expression; the names that it is about, such as `b` in `a.b(c)`; and the slot for the
        # value that its surroundings expect of it.
        self.expressions: dict[int, int] = {}
        self.subjects: dict[int, list[int]] = {}
        self.expected: dict[int, int] = {}
        # By a name's offset.
        self.named: dict[int, int] = {}
        self.uses: dict[int, Use] = {}
        self.aliases: dict[int, int] = {}
        self.invoked: set[int] = set()

    def text(self, node: Node) -> str:
        start, end = node.byte_range
        return self._source[start:end].decode(errors="replace")

    # --- Expressions and what is expected of them

    def of(self, match: Match, capture: str = "of") -> int:
        return self.expressions.get(match[capture][0].id, UNKNOWN) if capture in match else UNKNOWN

    def expectation(self, node: Node) -> int:
        """An expression for what the node's surroundings expect. They fill it in later, with `expect`."""
        if node.id not in self.expected:
            self.expected[node.id] = self._table.new_slot()
        return self._table.held_in(self.expected[node.id])

    def expect(self, node: Node, expression: int) -> None:
        if expression and node.id in self.expected:
            self._table.slots[self.expected[node.id]] = expression

    def declared_type(self, match: Match) -> int:
        """An instance of the match's `@type`, unless it leaves the type to be inferred."""
        if "type" not in match or self.text(match["type"][0]) in self._language.inferred_types:
            return UNKNOWN
        return self._table.add(Form.INSTANCE, self.of(match, "type"))

    # --- Names and literals

    def add_leaves(self) -> None:
        """Bind the names, once every variable is declared, and read the literals."""
        table = self._table
        for kind in ("null", "builtin", *LITERAL_TYPES):
            literal = table.add(Form.NULL) if kind == "null" else table.builtin(LITERAL_TYPES.get(kind, kind), [])
            for node in self._matches.nodes(kind):
                self.expressions[node.id] = literal
        for node, match in self._matches.by_capture["builtin"].items():
            word = (match.get("word") or match["builtin"])[0]
            if not word.named_child_count:
                self.expressions[node] = table.builtin(self.text(word), [])

        not_bare = {*self._matches.by_capture["label"], *self._matches.by_capture["unparsed"]}
        for _, kind, match in self._matches.operations.values():
            if "property" in match and (kind != "call" or "of" in match):
                not_bare.add(match["property"][0].id)
            elif kind == "call" and (callee := match.get("property") or match.get("of")):
                self._callees.add(callee[0].id)
        for node in self._matches.nodes("label"):
            self.add_name(node, table.add(Form.KEY, table.word(self.text(node))))

        for node in self._matches.nodes("own_member"):
            this = self._scopes.expression_of(self._language.self_words[0], node.start_byte, Wanted.VALUE)
            self.add_name(node, table.add(Form.MEMBER, table.word(self.text(node)), Wanted.VALUE, this))

        marked = self._facts.offsets("base")
        bases = Nesting(sorted(((start, end), True) for start, end in zip(marked[::2], marked[1::2], strict=True)))
        values = {match["value"][0].id for match in self._matches.by_capture["field"].values() if "value" in match}
        for kind, wanted in (("name", Wanted.VALUE), ("type_name", Wanted.TYPE)):
            for node in self._matches.nodes(kind):
                at = node.start_byte
                if node.id in not_bare:
                    continue
                if at in self.definition_at and node.id not in values and at not in self.named:
                    if kind == "type_name":  # `struct cart { … } cart;` uses the type where it defines it.
                        defined = table.listed([self.definition_at[at]])
                        self.expressions[node.id] = table.add(Form.DEFINED, table.word(""), wanted, defined)
                elif self.uses.get(at) in (Use.BOUND, Use.PARAMETER) and at in self.named:
                    self.expressions[node.id] = self.named[at]
                else:
                    here = Wanted.CALLABLE if node.id in self._callees and kind == "name" else wanted
                    self.add_name(node, self._scopes.expression_of(self.text(node), at, here, bool(bases.at(at))))

    def add_name(self, node: Node, expression: int) -> None:
        at = node.start_byte
        self.named[at] = self.expressions[node.id] = expression
        self.subjects[node.id] = [at]
        self.invoked.discard(at)

    # --- Operations

    def add_operations(self, function_slots: dict[int, int]) -> None:
        """Build every operation. An anonymous function is held in a slot, given by its node's id."""
        operations = [(match[kind][0], kind, match) for _, kind, match in self._matches.operations.values()]
        # A node has fewer descendants than any node around it.
        for node, kind, match in sorted(operations, key=lambda each: each[0].descendant_count):
            if kind == "lambda":
                self.expressions[node.id] = self._table.held_in(function_slots[node.id])
            else:
                self.expressions[node.id] = self._operation(node, kind, match)
        for node, match in self._matches.by_capture["case"].items():
            name = match["case"][0]
            word = self._table.word(self.text(name))
            self.add_name(name, self._table.add(Form.INHERITED, word, self.expressions[node], self.of(match)))

    def _operation(self, node: Node, kind: str, match: Match) -> int:
        table = self._table
        of = self.of(match)
        match kind:
            case "member":
                of = table.add(Form.PART, of, Part.POINTED_AT) if "arrow" in match else of
                return self._member(node, match["property"][0], of, is_called=node.id in self._callees)
            case "call" | "new":
                return self._call(node, Form.CALL if kind == "call" else Form.NEW, self._callee(node, match), match)
            case "path":
                return self._path(node)
            case "sum":
                return table.add(Form.SUM, of, self.of(match, "or"))
            case "same" | "await":
                self._pass_on(node, match.get("of", []))
                if kind == "same":
                    return of
                if match["of"][0].id in self.expected:  # It is a pattern, such as `Some(x)`.
                    self.expect(match["of"][0], table.add(Form.PART, self.expectation(node), Part.AWAITED))
                return table.add(Form.PART, of, Part.AWAITED)
            case "either" | "both":
                self._pass_on(node, match.get("of", []) + match.get("or", []))
                operands = [of, self.of(match, "or")]
                return table.either(operands) if kind == "either" else table.builtin(INTERSECTION, operands)
            case "cast":
                instance = self.declared_type(match)
                for each in match.get("of", []):
                    self.expect(each, instance)
                return instance or of
            case "index" | "generic":
                self.subjects[node.id] = self.subjects.get(match["of"][0].id, [])
                arguments = table.listed(self.values_of(_arguments(match)[:_MAX_ITEMS]))
                return table.add(Form.INDEX if kind == "index" else Form.GENERIC, of, arguments)
            case "sequence":
                return table.builtin(SEQUENCE, [of])
            case "mapping":
                return table.builtin(MAPPING, [self.of(match, "or"), of])
            case "list" | "tuple" | "record":
                return self._collection(node, kind)
            case "quoted":
                return self._quoted(match["of"][0])
            case "module":
                return table.add(Form.MODULE, table.word(self.text(match["of"][0]).strip("\"'`")))
        return UNKNOWN

    def values_of(self, nodes: Iterable[Node]) -> list[int]:
        return [self.expressions.get(each.id, UNKNOWN) for each in nodes]

    def _pass_on(self, node: Node, operands: list[Node]) -> None:
        """Let a node stand for its operands: it is about their names, and what is expected of it is of them."""
        self.subjects[node.id] = [at for each in operands for at in self.subjects.get(each.id, ())][:_MAX_ITEMS]
        for each in operands:
            if each.id in self.expected:
                self.expect(each, self.expectation(node))

    def _member(self, node: Node, name: Node, receiver: int, is_called: bool) -> int:
        wanted = Wanted.TYPE if name.id in self._matches.by_capture["type_name"] else Wanted(is_called)
        word = self.text(name) + ("=" if name.id in self._matches.by_capture["setter"] else "")
        member = self._table.add(Form.MEMBER, self._table.word(word), wanted, receiver)
        self.add_name(name, member)
        if self.uses.get(name.start_byte) is Use.BOUND:  # A pattern such as `Point { x }` reads the field too.
            self.uses[name.start_byte] = Use.READ
        self.subjects[node.id] = [name.start_byte]
        return member

    def _path(self, node: Node) -> int:
        first, *links = self._links(node) or [node]
        expression = self.expressions.get(first.id, UNKNOWN)
        self.subjects[node.id] = self.subjects.get(first.id, [])
        for link in links:
            _, kind, match = self._matches.operations.get(link.id, (0, "", {}))
            is_called = kind == "step" and "arguments" in match
            if kind == "generic":
                match = {"property": match["of"], "type_arguments": match["arguments"]}
            elif link.id in self.subjects and not kind:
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
                expression = self.with_type_arguments(expression, match)
        return expression

    def _links(self, path: Node) -> list[Node]:
        links = []
        unvisited = path.named_children[::-1]
        while unvisited and len(links) < _MAX_ITEMS:
            child = unvisited.pop()
            if self._matches.operations.get(child.id, (0, ""))[1] == "path":
                unvisited += child.named_children[::-1]
            elif not child.is_extra:
                links.append(child)
        return links

    def with_type_arguments(self, generic: int, match: Match) -> int:
        if "type_arguments" not in match:
            return generic
        arguments = self.values_of(match["type_arguments"][0].named_children[:_MAX_ITEMS])
        return self._table.add(Form.GENERIC, generic, self._table.listed(arguments))

    def _callee(self, node: Node, match: Match) -> int:
        if "property" in match and "of" in match:
            return self._member(node, match["property"][0], self.of(match), is_called=True)
        capture = "property" if "property" in match else "of"
        self.subjects[node.id] = self.subjects.get(match[capture][0].id, []) if capture in match else []
        return self.of(match, capture)

    def _call(self, node: Node, form: Form, callee: int, match: Match) -> int:
        table = self._table
        arguments = _arguments(match)
        ids = [each.id for each in arguments]
        listed = UNKNOWN
        if "arguments" in match or "trailing" in match:
            if not self._matches.by_capture["named"].keys().isdisjoint(ids):
                listed = table.listed([self._labelled(each, UNKNOWN) for each in ids])
            elif len(ids) <= _MAX_ITEMS and self._matches.by_capture["spread"].keys().isdisjoint(ids):
                listed = table.listed([self._labelled(each, self.expressions.get(each, UNKNOWN)) for each in ids])
        call = table.add(form, self.with_type_arguments(callee, match), listed)

        for at in self.subjects[node.id]:
            if at not in self.invoked:  # In `f()()`, the first call is that of `f`.
                self.invoked.add(at)
                self.named[at] = call
                self.uses[at] = Use.CALL
        for position, argument in enumerate(arguments):
            if argument.id in self.expected:
                self.expect(argument, table.add(Form.ARGUMENT, call, position))
            for at in self.subjects.get(argument.id, ()):
                self.uses.setdefault(at, Use.PASSED)
        for each in match.get("initializer", []):
            self.expect(each, call)
        return call

    def _labelled(self, argument: int, value: int) -> int:
        """The value of the argument with this id, and its label if that may choose among overloads."""
        if not self._language.has_overloads:
            return value
        captures = self._matches.by_capture
        match = captures["named"].get(argument) or captures["labelled"].get(argument)
        if not match or "label" not in match:
            return value
        return self._table.add(Form.LABELLED, self._table.word(self.text(match["label"][0])), value)

    def _collection(self, node: Node, kind: str) -> int:
        table = self._table
        children = [each for each in node.named_children if not each.is_extra]
        if kind == "tuple":
            if len(children) == 1 and self._language.has_multiple_results:
                self._pass_on(node, children)
                return self.values_of(children)[0]
            # In `(x, y int)`, one child stands for two.
            children = [each for each in children for _ in each.children_by_field_name("name") or [each]]
            self.subjects[node.id] = [at for each in children[:_MAX_ITEMS] for at in self.subjects.get(each.id, ())]
        for position, child in enumerate(children):
            _, child_kind, match = self._matches.operations.get(child.id, (0, "", {}))
            if child_kind == "pair":
                self._add_pair(match, self.expectation(node))
            elif child.id in self.expected:
                part = (Form.ITEM, position) if kind == "tuple" else (Form.PART, Part.ELEMENT)
                self.expect(child, table.add(part[0], self.expectation(node), part[1]))
        values = self.values_of(children[:_MAX_ITEMS])
        if kind == "record":
            return UNKNOWN
        return table.builtin(TUPLE, values) if kind == "tuple" else table.builtin(SEQUENCE, [table.either(values)])

    def _add_pair(self, match: Match, record: int) -> None:
        table = self._table
        key = match["key"][0]
        value = match.get("value", [None])[0]
        is_shorthand = value is not None and value.id == key.id
        is_unpacked = value is not None and value.id in self._matches.by_capture["variable"]
        word = table.word(self.text(key))
        if is_unpacked:
            expression = table.add(Form.MEMBER, word, Wanted.VALUE, record)
        else:
            expression = table.add(Form.KEY, word, self.expressions.get(key.id, UNKNOWN), record)
        # `{total}` is first of all a use of the name `total`, unless that is only a variable.
        is_local = self._scopes.variable_at(self.text(key), key.start_byte) is not None
        if is_unpacked or is_local or not is_shorthand:
            self.named[key.start_byte] = expression
            self.uses[key.start_byte] = Use.READ if is_unpacked else Use.WRITTEN
        if value is not None:
            self.expect(value, expression)
            if is_unpacked:
                self.aliases[key.start_byte] = value.start_byte

    def _quoted(self, node: Node) -> int:
        text = self.text(node)
        if not _DOTTED_NAME.fullmatch(text):
            return UNKNOWN
        first, *rest = text.split(".")
        expression = self._scopes.expression_of(first, node.start_byte, Wanted.TYPE)
        for name in rest:
            expression = self._table.add(Form.MEMBER, self._table.word(name), Wanted.TYPE, expression)
        return expression


def _arguments(match: Match) -> list[Node]:
    """The children of `@arguments`, but for comments and the operand itself, and any `@trailing` one."""
    children = match["arguments"][0].named_children if "arguments" in match else []
    operand = match["of"][0].id if "of" in match else None
    return [each for each in children if not each.is_extra and each.id != operand] + match.get("trailing", [])
