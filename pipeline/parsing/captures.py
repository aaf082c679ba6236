"""What a language's reference query may capture, and its matches sorted by that.

Several patterns may say things of one node. Where they disagree on what it is, the first wins.
"""

from collections import defaultdict

from tree_sitter import Node

from .expressions import Use

_NAMES = {
    "name": "an identifier. One that another pattern gives a role, such as `@property`, needs no exception here",
    "type_name": "an identifier that can only mean a type",
    "own_member": "a member of the current object that is written with no receiver",
}
# The name of each literal's type. A later capture overrules an earlier one.
LITERAL_TYPES = {"string": "string", "boolean": "boolean", "character": "char", "integer": "int", "long": "long"}
LITERAL_TYPES |= {"float": "double", "single": "float"}
_LITERALS = {
    **dict.fromkeys(LITERAL_TYPES, "a value of that built-in type"),
    "null": "no value",
    "builtin": "the keyword of a built-in type, or a literal of some other one. `@word` may name it",
}
_OPERATIONS = {
    "member": "the `@property` of `@of`, perhaps through an `@arrow`",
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
    "parameter": "a variable that takes an argument: `@optional`, with a `@default`, the `@rest`, or `@extended`. "
    "Callers may know it by another `@label`",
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
    "unparsed": "an identifier among loose tokens, which can only be matched by name",
    "named": "an argument that is not passed by position, with its `@label`",
    "labelled": "an argument that has a `@label` and keeps its position",
    "spread": "an argument that stands for several",
}
USES = {
    "passed": Use.PASSED,
    "written": Use.WRITTEN,
    "declared": Use.DECLARED,
    "called": Use.CALL,
    "caught": Use.CAUGHT,
    "raised": Use.RAISED,
    "decorator": Use.DECORATOR,
}
CAPTURES = _NAMES | _LITERALS | _OPERATIONS | _BINDINGS | _ROLES | dict.fromkeys(USES, "a name that is used so")

# The nodes of all that is said of one node, by the name of their capture.
Match = dict[str, list[Node]]


class Matches:
    """The matches in one file."""

    def __init__(self, matches: list[tuple[int, Match]]) -> None:
        # By the capture, and then by its node's id.
        self.by_capture: dict[str, dict[int, Match]] = defaultdict(dict)
        # The pattern, the kind and the match of each operation, by its node's id.
        self.operations: dict[int, tuple[int, str, Match]] = {}
        self.narrowings: list[Match] = []
        self._sort(matches)

    def _sort(self, matches: list[tuple[int, Match]]) -> None:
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
                    self.narrowings.append(match)
                elif kind not in _OPERATIONS:
                    known = self.by_capture[kind].get(node)
                    self.by_capture[kind][node] = match | known if known else match
                elif (earlier := self.operations.get(node)) is None:
                    self.operations[node] = pattern, kind, match
                else:
                    first, second = sorted([earlier, (pattern, kind, match)], key=lambda each: each[0])
                    self.operations[node] = (*first[:2], second[2] | first[2]) if earlier[1] == kind else first

    def nodes(self, kind: str) -> list[Node]:
        return [match[kind][0] for match in self.by_capture[kind].values()]
