"""A file's lexical scopes, and which variable, nested definition or local import a name means in them."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from enum import Enum, auto

from tree_sitter import Node

from ..languages import Language
from .expressions import ExpressionTable, Form, Wanted
from .facts import CONTAINER_KINDS, DATA_KINDS, Definition, FileFacts
from .nesting import Nesting, Span


class ScopeKind(Enum):
    FILE = auto()
    MODULE = auto()
    CLASS = auto()
    FUNCTION = auto()
    BLOCK = auto()


@dataclass(eq=False, slots=True)
class Scope:
    span: Span
    kind: ScopeKind
    # The number of its definition, or -1.
    definition: int = -1
    # For an anonymous function, which may be a definition's value too.
    node: Node | None = None
    # These are taken over from the scope around it, unless it has its own. The first is the nearest that is no block.
    function: "Scope | None" = None
    # The definition whose class and namespace a free name is looked up in.
    home: int = -1
    # The definition that says what `this` is, and whether there is a class around it.
    this: int = -1
    is_in_class: bool = False
    # An instance of the base of the anonymous class around it, and whether this is that class's body.
    anonymous_base: int = 0
    is_anonymous_class: bool = False
    variables: dict[str, "Variable"] = field(default_factory=dict)


@dataclass(eq=False, slots=True)
class Variable:
    slot: int
    visible_from: int
    is_parameter: bool
    declared_type: int = 0
    # Every value that it is given.
    values: list[int] = field(default_factory=list)
    bindings: int = 0


@dataclass(eq=False, slots=True)
class _Group:
    """The definitions, or the imports, that give a name its meaning in one scope."""

    form: Form
    numbers: list[int] = field(default_factory=list)
    listed: int = 0


# An int is the expression of a type parameter.
_Meaning = Variable | _Group | int


class Scopes:
    """Declare everything first, and then ask what names mean."""

    def __init__(
        self,
        language: Language,
        source: bytes,
        facts: FileFacts,
        definitions: dict[int, Definition],
        table: ExpressionTable,
        lambdas: list[Node],
        blocks: list[Node],
        anonymous_bases: dict[int, int],
    ) -> None:
        self._language = language
        self._facts = facts
        # Those in the code that is read, by their numbers.
        self._definitions = definitions
        self._table = table
        self._file = Scope((0, len(source) + 1), ScopeKind.FILE)
        self._of_definition: dict[int, Scope] = {}
        scopes = list(self._definition_scopes())
        for each in blocks:
            base = table.held_in(anonymous_bases[each.id]) if each.id in anonymous_bases else 0
            scopes.append(Scope(each.byte_range, ScopeKind.BLOCK, anonymous_base=base, is_anonymous_class=bool(base)))
        scopes += self._anonymous_scopes(lambdas)
        scopes.sort(key=lambda scope: (scope.span[0], -scope.span[1], scope.kind is ScopeKind.BLOCK))
        self._nesting = Nesting((scope.span, scope) for scope in scopes)
        for scope, outer in self._nesting.outer.items():
            self._inherit(scope, outer or self._file, source)
        self._top_level = {each.alias for each in facts.imports} | {
            each.name for each in definitions.values() if each.parent < 0
        }
        self._meanings: dict[str, list[tuple[Span, _Meaning]]] = defaultdict(list)
        self._lookups: dict[tuple[str, bool], Nesting[_Meaning]] = {}
        # Where a class's body is a scope, its methods do not see it.
        self._class_members: dict[tuple[Scope, str], _Group] = {}

    def _definition_scopes(self) -> Collection[Scope]:
        for number, each in self._definitions.items():
            if each.kind in CONTAINER_KINDS or each.kind == "type":
                kind = ScopeKind.MODULE if each.kind == "module" else ScopeKind.CLASS
                self._of_definition[number] = Scope((each.start, each.end), kind, number)
            elif each.kind not in DATA_KINDS:
                self._of_definition[number] = Scope((each.start, each.end), ScopeKind.FUNCTION, number)
        return self._of_definition.values()

    def _anonymous_scopes(self, lambdas: list[Node]) -> list[Scope]:
        functions = {each.span: each for each in self._of_definition.values() if each.kind is ScopeKind.FUNCTION}
        ends = {end for _, end in functions}
        scopes = []
        for node in lambdas:
            named = functions.get(node.byte_range)
            # `f = () => {}` is one scope.
            if named is None and node.end_byte in ends and node.parent:
                named = functions.get(node.parent.byte_range)
            if named and named.node is None:
                named.node = node
            else:
                scopes.append(Scope(node.byte_range, ScopeKind.FUNCTION, node=node))
        return scopes

    def _inherit(self, scope: Scope, outer: Scope, source: bytes) -> None:
        scope.function = outer.function if scope.kind is ScopeKind.BLOCK else scope
        scope.home = outer.home
        scope.this = outer.this
        scope.is_in_class = outer.is_in_class
        if scope.kind is not ScopeKind.CLASS:
            scope.anonymous_base = scope.anonymous_base or outer.anonymous_base
        if scope.definition >= 0:
            scope.this = scope.definition
            if scope.kind is not ScopeKind.FUNCTION or self._states_its_owner(scope.definition):
                scope.is_in_class |= scope.kind is not ScopeKind.MODULE
                if self._language.implicit_self or self._language.has_namespaces:
                    scope.home = scope.definition
        elif scope.node and source.startswith(self._language.own_this_prefixes, scope.span[0]):
            scope.this = -1

    def _states_its_owner(self, number: int) -> bool:
        definitions = self._facts.definitions
        each = definitions[number]
        return bool(each.owner) and (each.parent < 0 or definitions[each.parent].name != each.owner)

    def at(self, offset: int) -> Scope:
        return self._nesting.at(offset) or self._file

    def around(self, scope: Scope) -> Scope:
        return self._nesting.outer.get(scope) or self._file

    def generic_of(self, scope: Scope) -> int:
        """The definition whose type parameters are declared in a scope, or -1. A template's block is around it."""
        if scope.kind is not ScopeKind.BLOCK:
            return scope.definition
        definitions = self._facts.definitions
        first = bisect_left(definitions, scope.span[0], key=lambda each: each.start)
        return first if first < len(definitions) and definitions[first].end <= scope.span[1] else -1

    def functions(self) -> list[Scope]:
        return [scope for scope in self._nesting.outer if scope.kind is ScopeKind.FUNCTION]

    # --- Declaring

    def declare_definitions(self, members: Collection[int]) -> None:
        """Bind the definitions and imports that are not at the top level. `members` are offsets of names not to."""
        groups: dict[tuple[Scope, str], _Group] = {}

        def add(scope: Scope, name: str, form: Form, number: int) -> None:
            if (scope, name) not in groups:
                groups[scope, name] = _Group(form)
                self._meanings[name].append((scope.span, groups[scope, name]))
            if groups[scope, name].form is form:
                groups[scope, name].numbers.append(number)

        for number, each in enumerate(self._facts.imports):
            if each.alias and each.module and (scope := self.at(each.at)) is not self._file:
                add(scope, each.alias, Form.IMPORTED, number)
        for number, each in self._definitions.items():
            if each.kind == "attribute" or each.name_at in members or self._states_its_owner(number):
                continue
            own = self._of_definition.get(number)
            scope = self.around(own) if own else self.at(each.start)
            if scope.kind is ScopeKind.CLASS:
                if self._language.class_body_is_scope:
                    self._class_members.setdefault((scope, each.name), _Group(Form.DEFINED)).numbers.append(number)
            elif scope is not self._file and each.kind != "extension":
                add(scope, each.name, Form.DEFINED, number)

    def declare_variable(self, name: str, scope: Scope, visible_from: int, is_parameter: bool) -> Variable | None:
        """None if the name is one of the file's own, which is only given another value here, or is an `extern`."""
        if scope is self._file and (name in self._top_level or self._language.has_headers):
            return None
        if self._language.hoists_variables:
            if variable := scope.variables.get(name):
                variable.bindings += 1
                return variable
            if not is_parameter:
                visible_from = scope.span[0]
        variable = scope.variables[name] = Variable(self._table.new_slot(), visible_from, is_parameter, bindings=1)
        self._meanings[name].append(((min(visible_from, scope.span[1]), scope.span[1]), variable))
        return variable

    def declare_field(self, name: str, scope: Scope, definition: int) -> None:
        """Bind a constructor's parameter to the field that it declares."""
        self._meanings[name].append((scope.span, _Group(Form.DEFINED, [definition])))

    def declare_type_parameter(self, name: str, scope: Scope, expression: int) -> None:
        self._meanings[name].append((scope.span, expression))

    # --- Looking up

    def variable_at(self, name: str, offset: int) -> Variable | None:
        meaning = self._meaning(name, offset, sees_variables=True)
        return meaning if isinstance(meaning, Variable) else None

    def expression_of(self, name: str, offset: int, wanted: Wanted, is_base: bool = False) -> int:
        """What a name with no receiver means at an offset."""
        language = self._language
        table = self._table
        word = table.word(name)
        scope = self.at(offset)
        if is_base and scope.kind is ScopeKind.CLASS:
            scope = self.around(scope)
        sees_variables = wanted is Wanted.VALUE or (wanted is Wanted.CALLABLE and not language.keeps_methods_apart)
        meaning = self._member_above(scope, name, offset) or self._meaning(name, offset, sees_variables)

        is_super = name in language.super_words
        if is_super or name in language.self_words:
            if scope.anonymous_base:
                return scope.anonymous_base
            is_parameter = isinstance(meaning, Variable) and meaning.is_parameter and meaning.bindings == 1
            is_reassigned = meaning is not None and not is_parameter
            if not is_reassigned and (scope.is_in_class or not language.self_is_variable):
                return table.add(Form.SELF, word, is_super, scope.this)
        if meaning is None:
            free = table.add(Form.NAME, word, wanted, scope.home)
            return table.add(Form.INHERITED, word, free, scope.anonymous_base) if scope.anonymous_base else free
        if isinstance(meaning, Variable):
            return table.add(Form.VARIABLE, word, meaning.slot)
        if isinstance(meaning, _Group):
            meaning.listed = meaning.listed or table.listed(meaning.numbers)
            return table.add(meaning.form, word, wanted, meaning.listed)
        return meaning

    def _member_above(self, scope: Scope, name: str, offset: int) -> _Group | None:
        """The name as the lines above define it, directly in a class's body."""
        group = self._class_members.get((scope, name)) if scope.kind is ScopeKind.CLASS else None
        return group if group and self._facts.definitions[group.numbers[0]].end <= offset else None

    def _meaning(self, name: str, offset: int, sees_variables: bool) -> _Meaning | None:
        if name not in self._meanings:
            return None
        if (name, sees_variables) not in self._lookups:
            meanings = [each for each in self._meanings[name] if sees_variables or not isinstance(each[1], Variable)]
            # In one scope, a definition or an import beats a variable of its name.
            meanings.sort(key=lambda each: (each[0][0], -each[0][1], not isinstance(each[1], Variable)))
            self._lookups[name, sees_variables] = Nesting(meanings)
        return self._lookups[name, sees_variables].at(offset)
