"""Whether one file defines or uses a symbol."""

from .resolver import Resolver
from .source import Source, Symbol, dotted
from .values import Defined

_MOST_RESOLVED = 20


def has_symbol(resolver: Resolver, source: Source, asked: str) -> bool:
    """Exactly: never a like name, a word in a comment or a string, or a local variable."""
    qualified = dotted(asked.removesuffix("()"))
    name = qualified.rpartition(".")[2]

    def is_it(symbol: Symbol) -> bool:
        module = symbol.source.path.rpartition(".")[0].replace("/", ".")
        return any(f".{each}".endswith(f".{qualified}") for each in (symbol.full_name, f"{module}.{symbol.full_name}"))

    if not name or name.encode() not in source.code:
        return False
    if any(map(is_it, source.named(name))):
        return True
    places = [at for at in source.occurrences(name) if not source.is_text(at) and at not in source.marks("label")]
    for at in places[:_MOST_RESOLVED]:
        if name == qualified and source.is_in_import(at):
            return True
        value = resolver.name_at(source, at, at + len(name.encode()))
        if isinstance(value, Defined) and any(map(is_it, value.symbols)):
            return True
        if name == qualified and at in source.marks("call"):
            return True
    return False
