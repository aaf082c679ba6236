"""The HTTP routes, prefixes and mounts that a file declares: Flask, FastAPI, Express and Spring."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache

from tree_sitter import Node

from .facts import ANY_METHOD, RouteFact
from .syntax import Captures, Grammar, text_of

_VERBS = {"get", "post", "put", "patch", "delete", "head", "options"}
_STRINGS = ("string", "string_literal", "template_string")
_EXPRESS_ROUTER = re.compile(r"(?i)(app|router|routes?|server)$|Router\(\)$")
_MADE_BY_EXPRESS = re.compile(
    rb"(?<![\w$.])([\w$.]++)\s*+(?::[^=\n]{1,200}+)?=\s*+(?:new\s++)?(?:express\(|[\w.()'\"]*Router\()"
)
_EXPRESS_HANDLERS = ("arrow_function", "function_expression", "identifier", "member_expression", "call_expression")

# For each link of a file's chains of calls, the router at the chain's start and the path given on the way.
_Chains = dict[int, tuple[Node, Node | None]]


class _Call:
    def __init__(self, captures: Captures, source: bytes, chains: _Chains) -> None:
        self.source = source
        self.chains = chains
        self.captures = captures
        self.verb = self.text(captures["verb"][0])
        self.at = captures["verb"][0].start_byte
        self.handler_at = captures["handler"][0].end_byte if "handler" in captures else -1
        self.positional: list[Node] = []
        self.named: dict[str, Node] = {}
        for argument in captures["arguments"][0].named_children if "arguments" in captures else []:
            if argument.type in ("keyword_argument", "element_value_pair"):
                self.named[self.text(argument.named_children[0])] = argument.named_children[-1]
            elif "comment" not in argument.type:
                self.positional.append(argument)

    @property
    def router(self) -> str:
        return self.text(self.captures["router"][0]) if "router" in self.captures else ""

    def text(self, node: Node) -> str:
        return text_of(node, self.source)

    def argument(self, position: int | None, *names: str) -> Node | None:
        by_position = self.positional[position : position + 1] if position is not None else []
        return next(iter([self.named[name] for name in names if name in self.named] + by_position), None)

    def paths(self, node: Node | None) -> list[str]:
        """Literals as they are; any other expression as `${expression}`, to be resolved when asked for."""
        if node is None:
            return [""]
        if node.type in ("array", "element_value_array_initializer"):
            return [path for each in node.named_children for path in self.paths(each)]
        if node.type in ("binary_operator", "binary_expression"):
            return ["".join(self.paths(each)[0] for each in node.named_children)]
        if node.type not in _STRINGS:
            return [f"${{{self.text(node)[:80]}}}"]
        literal = self.text(node)
        body = literal.lstrip("rfRF").strip("\"'`")
        return [re.sub(r"(?<!\{)\{([\w.]+)\}(?!\})", r"${\1}", body) if literal[0] in "fF" else body]

    def methods(self, *names: str) -> list[str]:
        node = self.argument(None, *names)
        return [word.upper() for word in re.findall(r"\w+", self.text(node)) if word.lower() in _VERBS] if node else []


def _python(call: _Call) -> Iterator[RouteFact]:
    prefix = call.argument(None, "url_prefix", "prefix")
    if call.verb in ("Blueprint", "APIRouter"):
        yield RouteFact(call.router, call.paths(prefix)[0], call.at)
    elif call.verb in ("register_blueprint", "include_router"):
        if child := call.argument(0, "blueprint", "router"):
            replaces = prefix is not None and call.verb == "register_blueprint"
            yield RouteFact(
                call.router, call.paths(prefix)[0], call.at, child=call.text(child), replaces_prefix=replaces
            )
    elif call.verb == "mount":
        if child := call.argument(1, "app"):
            yield RouteFact(call.router, call.paths(call.argument(0, "path"))[0], call.at, child=call.text(child))
    elif call.verb in _VERBS or call.verb in ("route", "api_route", "websocket", "add_url_rule", "add_api_route"):
        path = call.argument(0, "rule", "path")
        is_flask = call.verb == "add_url_rule"
        handler = call.argument(2, "view_func") if is_flask else call.argument(1, "endpoint")
        handler_at = handler.end_byte if handler and call.handler_at < 0 else call.handler_at
        own = [call.verb.upper()] if call.verb in _VERBS or call.verb == "websocket" else []
        # `@mock.patch("a.b")` has the same shape.
        if path and re.match(r"/|$|\$\{" if call.verb != "patch" else r"/|$", call.paths(path)[0]):
            yield RouteFact(
                call.router, call.paths(path)[0], call.at, own or call.methods("methods") or ["GET"], handler_at
            )


def _start_of_chain(call: _Call) -> tuple[Node, Node | None]:
    """The router and the path. In `app.route("/a").get(f).post(g)`, the path is at the start of the chain."""
    node, links = call.captures["router"][0], []
    while node.id not in call.chains:
        member = node.named_children[0] if node.type == "call_expression" else None
        if member is None or member.type != "member_expression" or call.text(member.named_children[-1]) == "Router":
            call.chains[node.id] = node, None
        else:
            links.append((node, call.text(member.named_children[-1])))
            node = member.named_children[0]
    router, path = call.chains[node.id]
    for link, method in reversed(links):
        if path is None and method == "route":
            path = next(iter(link.named_children[-1].named_children), None)
        call.chains[link.id] = router, path
    return router, path


def _express(call: _Call) -> Iterator[RouteFact]:
    (router, path), handlers = _start_of_chain(call), call.positional
    name = call.text(router)
    if not (_EXPRESS_ROUTER.search(name) or name.encode() in _made_by_express(call.source)):
        return
    if path is None and handlers and (call.verb != "use" or _is_path(call, handlers)):
        path, *handlers = handlers
    for each in call.paths(path):
        if call.verb == "use":
            yield from (RouteFact(name, each, call.at, child=call.text(child)[:200]) for child in handlers)
        elif handlers and handlers[-1].type in _EXPRESS_HANDLERS and each.startswith(("/", "*", "${")):
            is_named = handlers[-1].type in ("identifier", "member_expression")
            method = ANY_METHOD if call.verb == "all" else call.verb.upper()
            yield RouteFact(name, each, call.at, [method], handlers[-1].end_byte if is_named else -1)


@lru_cache(maxsize=1)
def _made_by_express(source: bytes) -> set[bytes]:
    names = _MADE_BY_EXPRESS.findall(source) if b"express(" in source or b"Router(" in source else []
    return {*names, *(name.rpartition(b".")[2] for name in names)}


def _is_path(call: _Call, arguments: list[Node]) -> bool:
    is_constant = len(arguments) > 1 and re.search(r"(?i)(prefix|path|url|base)$", call.text(arguments[0]))
    return arguments[0].type in (*_STRINGS, "array", "binary_expression") or bool(is_constant)


def _spring(call: _Call) -> Iterator[RouteFact]:
    verb = call.verb.rpartition(".")[2].removesuffix("Mapping").lower()
    annotated = call.captures["handler"][0].parent
    if annotated is None or (verb not in _VERBS and verb != "request"):
        return
    is_method = annotated.type == "method_declaration"
    owner = annotated.parent.parent if is_method and annotated.parent else annotated
    name = owner and owner.child_by_field_name("name")
    methods = [verb.upper()] if verb in _VERBS else call.methods("method") or [ANY_METHOD]
    for path in call.paths(call.argument(0, "value", "path")):
        yield RouteFact(call.text(name) if name else "", path, call.at, methods if is_method else [], call.handler_at)


_ROUTE_DECORATOR = re.compile(
    rb"@[\w.]+(?:Mapping|\.(?:route|get|post|put|delete|head|options|api_route|websocket)\(|\.patch\(\s*['\"][/'\"])"
)
# Only a file with one of these calls, or such a decorator, is worth a second walk of its tree.
_FRAMEWORKS: dict[str, tuple[str, Callable[[_Call], Iterator[RouteFact]]]] = {
    "python": ("Blueprint register_blueprint APIRouter include_router FastAPI add_url_rule add_api_route", _python),
    "express": ("get post put patch delete head options all use", _express),
    "spring": ("", _spring),
}


def read_routes(framework: str, grammar: Grammar, root: Node, source: bytes, called: set[bytes]) -> list[RouteFact]:
    calls, read = _FRAMEWORKS[framework]
    if called.isdisjoint(calls.encode().split()) and not _ROUTE_DECORATOR.search(source):
        return []
    chains: _Chains = {}
    return [fact for captures in grammar.route_matches(root) for fact in read(_Call(captures, source, chains))]
