"""Making anchors, from what was typed and from what a note's text and triggers name."""

import os
import re
import time
from collections.abc import Iterable

from msgspec.structs import replace

from .anchor import Anchor, paths_in
from .checkout import AnchorError, Checkout

_MOST_MENTIONS = 10
_KEPT_DIGESTS = 5


def named_anchor(checkout: Checkout, typed: str) -> Anchor:
    """Its path and symbol alone. A line number after the path, as in a search's ids, is dropped."""
    path, _, symbol = typed.partition("::")
    relative = checkout.relative(checkout.resolve(re.sub(r":\d+(-\d+)?\s*$", "", path)))
    if not relative or relative == ".":
        raise AnchorError(f"Cannot anchor to {typed[:200]}: it is no file or folder inside this repository.")
    return Anchor(relative, re.sub(r"\(.*|[\s`]", "", symbol).replace("::", ".")[:300])


def fingerprinted(checkout: Checkout, anchor: Anchor) -> Anchor:
    """The anchor as of now."""
    content, definition, symbol = checkout.content(checkout.absolute(anchor.path)), None, anchor.symbol
    if content and symbol:
        parts = content.parts(symbol, checkout.published, anchor.origin == "trigger")
        if len(parts) > 1:
            raise AnchorError(f"{anchor.name} is ambiguous. Name one of: {', '.join(p.symbol for p in parts[:10])}.")
        symbol, definition = (parts[0].symbol, parts[0].fingerprint) if parts else (symbol, None)
    held = (*anchor.also_held, anchor.subject.digest) if anchor.subject else anchor.also_held
    return replace(
        anchor,
        symbol=symbol,
        checked=time.time(),
        file=content and content.fingerprint,
        definition=definition,
        also_held=tuple(dict.fromkeys(held))[-_KEPT_DIGESTS:],
    )


def declared_anchors(checkout: Checkout, typed: Iterable[str]) -> list[Anchor]:
    anchors = (fingerprinted(checkout, named_anchor(checkout, each)) for each in typed if each.strip())
    return list({anchor.name: anchor for anchor in anchors}.values())


def implied_anchors(checkout: Checkout, text: str, symbols: Iterable[str], declared: list[Anchor]) -> list[Anchor]:
    """For the files that the text names, and for the triggers' symbols that have one definition."""
    files = filter(os.path.isfile, map(checkout.resolve, paths_in(text)[:100]))
    paths = [path for path in dict.fromkeys(map(checkout.relative, files)) if path]
    taken = {anchor.path for anchor in declared}
    anchors = [Anchor(path, origin="mentioned") for path in paths if path not in taken][:_MOST_MENTIONS]
    for symbol in dict.fromkeys(symbols):
        if len(homes := checkout.defining(symbol)) == 1 and (path := checkout.relative(homes[0])):
            anchors.append(Anchor(path, symbol, "trigger"))
    return [each for each in (fingerprinted(checkout, anchor) for anchor in anchors) if each.subject]


def absence_warnings(checkout: Checkout, anchors: Iterable[Anchor]) -> list[str]:
    warnings = []
    for anchor in (each for each in anchors if each.subject is None):
        content = checkout.content(checkout.absolute(anchor.path))
        if content is None:
            cause = "does not exist"
        else:
            cause = "could not be parsed" if content.is_unparsable else f"defines no {anchor.symbol}"
        warnings.append(f"{anchor.path} {cause}, so the note is stale.")
    return warnings
