"""Finds every regular expression in our source, with the ways in which it is used."""

import ast
import builtins
import copy
import importlib
import itertools
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
FOLDERS = ["pipeline", "memory", "workers", "api", "cli"]

# Each function of `re`, with the position of its `flags` and the method of a pattern that does the same work.
_FUNCTIONS = {
    "compile": (1, None),
    "match": (2, "match"),
    "fullmatch": (2, "fullmatch"),
    "search": (2, "search"),
    "findall": (2, "findall"),
    "finditer": (2, "findall"),
    "split": (3, "findall"),
    "sub": (4, "findall"),
    "subn": (4, "findall"),
}
_COSTLIEST_USE = "findall"
_CONTAINERS = (ast.Tuple, ast.List, ast.Dict, ast.DictComp, ast.ListComp, ast.IfExp)
# Stands for text that is known only at run time, such as an escaped name.
_STAND_IN = "name"


class Regex(NamedTuple):
    file: str
    line: int
    # The constant that holds it, or else the function that it is in.
    owner: str
    # None if it cannot be worked out from the source.
    pattern: re.Pattern | None
    methods: frozenset[str]


def source_files() -> list[str]:
    """The product's modules that may use `re`."""
    files = (file for folder in FOLDERS for file in (ROOT / folder).rglob("*.py"))
    return sorted(file.relative_to(ROOT).as_posix() for file in files if re.search(r"\bre\b", _text(file)))


def regexes_in(file: str) -> list[Regex]:
    module = importlib.import_module("vectr." + file.removesuffix(".py").removesuffix("/__init__").replace("/", "."))
    return Module(file, _text(ROOT / file), vars(module)).regexes()


@cache
def _text(file: Path) -> str:
    return file.read_text(encoding="utf-8")


class Module:
    """A module's syntax tree beside the values of its globals."""

    def __init__(self, file: str, text: str, namespace: dict) -> None:
        self._file = file
        self._namespace = namespace
        self._nodes = list(ast.walk(ast.parse(text)))
        self._parents = {child: node for node in self._nodes for child in ast.iter_child_nodes(node)}

    def regexes(self) -> list[Regex]:
        found = []
        for call in self._nodes:
            if (function := self._re_function(call)) not in _FUNCTIONS:
                continue
            flags_at, method = _FUNCTIONS[function]
            keywords = {keyword.arg: keyword.value for keyword in call.keywords}
            flags = keywords.get("flags") or (call.args[flags_at] if len(call.args) > flags_at else ast.Constant(0))
            texts = self._values(keywords.get("pattern") or call.args[0])
            patterns = dict.fromkeys(re.compile(text, each) for text in texts for each in self._values(flags))
            methods = frozenset([method] if method else self._methods_called_on(call)) or frozenset([_COSTLIEST_USE])
            found += [Regex(self._file, call.lineno, self._owner(call), each, methods) for each in patterns or [None]]
        return sorted(found, key=lambda regex: regex.line)

    def _re_function(self, node: ast.AST) -> str | None:
        """The name of the function of `re` that a node calls, however it was imported."""
        match node:
            case ast.Call(func=ast.Attribute(value=ast.Name(name), attr=function)) if self._namespace.get(name) is re:
                return function
            case ast.Call(func=ast.Name(name)) if getattr(self._namespace.get(name), "__module__", None) == "re":
                return self._namespace[name].__name__
        return None

    def _ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node := self._parents.get(node):
            yield node

    def _scope(self, node: ast.AST) -> ast.AST:
        return next(each for each in self._ancestors(node) if isinstance(each, ast.FunctionDef | ast.Module))

    def _owner(self, node: ast.AST) -> str:
        if isinstance(scope := self._scope(node), ast.FunctionDef):
            return scope.name
        statement = next(each for each in self._ancestors(node) if isinstance(each, ast.stmt))
        return next((name.id for name in _names(statement, ast.Store)), "")

    def _calls_of(self, function: ast.FunctionDef) -> list[ast.Call]:
        calls = (node for node in self._nodes if isinstance(node, ast.Call))
        return [call for call in calls if isinstance(call.func, ast.Name) and call.func.id == function.name]

    def _values(self, expression: ast.expr, scope: ast.AST | None = None, depth: int = 0) -> list:
        """Every value that an expression can be seen to take."""
        if depth > 6:
            return []
        if isinstance(expression, ast.Constant):
            return [expression.value]
        scope = scope or self._scope(expression)
        if isinstance(expression, ast.IfExp):
            return self._values(expression.body, scope, depth) + self._values(expression.orelse, scope, depth)
        expression = self._with_stand_ins(expression, scope, depth)
        own = {name.id for name in _names(expression, ast.Store)}
        free = sorted({name.id for name in _names(expression, ast.Load)} - own)
        code = compile(ast.fix_missing_locations(ast.Expression(expression)), self._file, "eval")
        values = []
        for chosen in itertools.product(*(self._values_of_name(name, scope, depth + 1) for name in free)):
            with suppress(Exception):
                values.append(eval(code, dict(zip(free, chosen, strict=True))))
        return values

    def _with_stand_ins(self, expression: ast.expr, scope: ast.AST | None, depth: int) -> ast.expr:
        module = self

        class Replacer(ast.NodeTransformer):
            def visit_Call(self, node):
                return ast.Constant(_STAND_IN) if module._re_function(node) == "escape" else self.generic_visit(node)

            def visit_FormattedValue(self, node):
                is_known = module._values(node.value, scope, depth + 1)
                return self.generic_visit(node) if is_known else ast.Constant(_STAND_IN)

        return Replacer().visit(copy.deepcopy(expression))

    def _values_of_name(self, name: str, scope: ast.AST, depth: int) -> list:
        if name in self._namespace or hasattr(builtins, name):
            return [self._namespace.get(name, getattr(builtins, name, None))]
        values = []
        for node in ast.walk(scope):
            match node:
                case ast.Assign(targets=[target]) if _binds(target, name):
                    values += self._unpacked(name, target, ast.List([node.value], ast.Load()), scope, depth)
                case ast.For(target=target) | ast.comprehension(target=target) if _binds(target, name):
                    values += self._unpacked(name, target, node.iter, scope, depth)
                case ast.FunctionDef(args=ast.arguments(args=parameters)):
                    for call in self._calls_of(node):
                        for parameter, argument in zip(parameters, call.args, strict=False):
                            if parameter.arg == name:
                                values += self._values(argument, depth=depth)
        return values

    def _unpacked(self, name: str, target: ast.expr, items: ast.expr, scope: ast.AST, depth: int) -> list:
        each_value = ast.ListComp(ast.Name(name, ast.Load()), [ast.comprehension(target, items, [], 0)])
        return list(itertools.chain.from_iterable(self._values(each_value, scope, depth)))

    def _methods_called_on(self, node: ast.AST) -> set[str]:
        """Follows a compiled pattern through names and containers. Where the trail is lost, assumes the worst."""
        match parent := self._parents[node]:
            case ast.Attribute(attr=method) if method in _FUNCTIONS:
                return {_FUNCTIONS[method][1]}
            case ast.Attribute(attr="items" | "values"):
                return self._methods_called_on(self._parents[parent])
            case ast.Return():
                return set().union(*map(self._methods_called_on, self._calls_of(self._scope(parent))))
            case (
                ast.Assign(targets=[ast.Name() as target])
                | ast.For(target=ast.Name() as target)
                | ast.comprehension(target=ast.Name() as target)
            ):
                scope = self._scope(parent)
                uses = [name for name in _names(scope, ast.Load) if name.id == target.id]
                is_exported = isinstance(scope, ast.Module) and not target.id.startswith("_")
                return {_COSTLIEST_USE} if is_exported else set().union(*map(self._methods_called_on, uses))
        return self._methods_called_on(parent) if isinstance(parent, _CONTAINERS) else {_COSTLIEST_USE}


def _names(node: ast.AST, context: type) -> list[ast.Name]:
    return [each for each in ast.walk(node) if isinstance(each, ast.Name) and isinstance(each.ctx, context)]


def _binds(target: ast.expr, name: str) -> bool:
    return any(each.id == name for each in _names(target, ast.Store))
