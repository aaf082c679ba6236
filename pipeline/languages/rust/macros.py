"""Rewrites macros' calls as the code that they hold, since the grammar reads their arguments as bare tokens.

    cfg_rt! { fn spawn() {} }      cfg_rt!{} fn spawn() {} ;
    assert!(cart.total() > 0)      assert (cart.total() > 0)

A macro with a syntax of its own is left alone.
"""

import re

from ..rewriting import Brackets, Rewrite, without_literals

_LITERALS = re.compile(
    rb"""/(?:/.*+(?:\s*+//.*+)*+|\*(?s:.*?)(?:\*/|\Z))"""
    rb"""|r(?<![ad-z0-9_]r)(?P<hashes>\#{0,8})"(?s:.*?)(?:"(?P=hashes)|\Z)"""
    rb"""|"(?:[^"\\]|(?s:\\.))*+"?|'(?:[^'\\\n]|\\.[0-9a-fA-F{}]{0,8})'"""
)
# From the `!` of a call to its opening bracket. Only a macro's definition has a name in between.
_CALL = re.compile(rb"!(?<=\w!)[ \t]*+(\w++\s*+)?[(\[{]")
_REVERSED_PATH = re.compile(rb"(\w++)(?:::\w*+)*+(\s*+)(.?)", re.DOTALL)
_KEYWORDS = frozenset(b"if while match return in else".split())
# These hold code that is not this file's own.
_QUOTING = frozenset(b"quote quote_spanned parse_quote parse_quote_spanned stringify".split())
_ITEMS_START = re.compile(
    rb"\s*+(?:#!?\[|if\s++#\[|\w[\w:]*+!\s*+\{|(?:pub(?!\s++[A-Z])|fn|struct|enum|union|trait|impl|type|mod|use|static|const|extern"
    rb"|macro_rules|(?:async|unsafe)\s++(?:fn|impl|trait|extern))\b)"
)
_TEMPLATE_TOKEN = re.compile(rb"\$|#[\w(]|\[<")
# Tokens that no expression has, or has only inside a `match`.
_FOREIGN_TOKEN = re.compile(rb'[$#@]|=>|[(,=]\s*+[%?]|"\s*+:|,\s*+(?:pub|fn|impl|struct|where|dyn)\b')
# A label or a bound, as in `log!(target: "a")`, unless a closure or a struct begins before it.
_LABEL = re.compile(rb"[^{|:]*+(?:::[^{|:]*+)*+:")
_USE = re.compile(rb"[\w>][(.]|\w::")
_BRANCH = re.compile(rb"\s*+(?:else\b\s*+)?(?:if\s*+#(\[)|(\{))")
_BLOCK_START = re.compile(rb"\s*+\{")
_LAZY_STATIC = re.compile(rb"\bstatic\s++(ref)\b")
_FLAGS = re.compile(rb"\b(struct)\s++\w++\s*+(:[\w\s:]{1,80}+)\{")
_FLAGS_TOKEN = re.compile(rb"\bconst\b|;")
_REPETITION = re.compile(rb"[(\[{;]")
_MAX_PATH_BYTES = 200
# Each level of calls reads its arguments again.
_MAX_DEPTH = 12


def parsed_text(source: bytes) -> bytes:
    """The source, with the items and expressions in its macros' calls made plain code."""
    if not _CALL.search(source):
        return source
    return _MacroRewriter(source).run()


class _MacroRewriter:
    """Rewrites one file."""

    def __init__(self, source: bytes) -> None:
        self._code = without_literals(source, _LITERALS)
        self._rewrite = Rewrite(source, self._code)
        self._brackets = Brackets(self._code)

    def run(self) -> bytes:
        position = 0
        # Where the calls end that hold the current one.
        outer_ends: list[int] = []
        while call := _CALL.search(self._code, position):
            position = call.end()
            bang, opener = call.start(), call.end() - 1
            path = _REVERSED_PATH.match(self._code[max(0, bang - _MAX_PATH_BYTES) : bang][::-1])
            closer = self._brackets.closer(opener)
            if path is None or closer is None or (name := path[1][::-1]) in _KEYWORDS:
                continue
            while outer_ends and outer_ends[-1] < opener:
                outer_ends.pop()
            outer_ends.append(closer)
            is_statement = path[3] in (b"", b";", b"{", b"}", b"]")
            if call[1] or name in _QUOTING or len(outer_ends) > _MAX_DEPTH:
                position = closer
            elif is_statement and self._holds_items(opener, closer):
                self._rewrite_items(bang - path.start(2), bang, opener, closer)
            elif self._holds_expressions(name, opener, closer):
                self._rewrite_expressions(bang, opener, closer)
            else:
                position = closer
        return bytes(self._rewrite.text)

    def _holds_items(self, opener: int, closer: int) -> bool:
        if not _ITEMS_START.match(self._code, opener + 1, closer):
            return False
        is_template = _TEMPLATE_TOKEN.search(self._code, opener, closer) is not None
        return not is_template or self._code.find(b"macro_rules", opener, closer) >= 0

    def _rewrite_items(self, start: int, bang: int, opener: int, closer: int) -> None:
        """Move the items out, behind an empty call if there is room for one."""
        rewrite = self._rewrite
        if opener > bang + 1:
            rewrite.blank(opener, opener + 1)
            rewrite.write(bang + 1, b"{}")
        else:
            rewrite.blank(start, opener + 1)
        rewrite.write(closer, b";")
        self._rewrite_branches(opener + 1)
        for lazy in _LAZY_STATIC.finditer(self._code, opener, closer):
            rewrite.blank(*lazy.span(1))
        self._rewrite_flags(opener, closer)

    def _rewrite_branches(self, position: int) -> None:
        """Keep only the items of `if #[cfg(a)] { … } else { … }`."""
        while branch := _BRANCH.match(self._code, position):
            opener = branch.end() - 1
            if branch[1]:
                block = _BLOCK_START.match(self._code, (self._brackets.closer(opener) or opener) + 1)
                if block is None:
                    return
                opener = block.end() - 1
            if (closer := self._brackets.closer(opener)) is None:
                return
            self._rewrite.blank(branch.end() - len(branch[0].lstrip()), opener + 1)
            self._rewrite.write(closer, b";")
            position = closer + 1

    def _rewrite_flags(self, position: int, end: int) -> None:
        """Make an enum of `struct Mode: u8 { const READ = 1; }`."""
        while flags := _FLAGS.search(self._code, position, end):
            position = self._brackets.closer(flags.end() - 1) or end
            self._rewrite.write(flags.start(1), b"enum  ")
            self._rewrite.blank(*flags.span(2))
            for token in _FLAGS_TOKEN.finditer(self._code, flags.end(), position):
                self._rewrite.write(token.start(), b"," if token[0] == b";" else b"     ")

    def _holds_expressions(self, name: bytes, opener: int, closer: int) -> bool:
        """Whether the arguments read as expressions, and use a function or a member."""
        if self._code[opener] == ord("{") or name.endswith((b"matches", b"cfg")):
            return False
        if _FOREIGN_TOKEN.search(self._code, opener, closer) or _ITEMS_START.match(self._code, opener + 1, closer):
            return False
        if _LABEL.match(self._code, opener, closer):
            return False
        return _USE.search(self._code, opener, closer) is not None

    def _rewrite_expressions(self, bang: int, opener: int, closer: int) -> None:
        """Make it a function's call. The `;` of `vec![value; count]` becomes a comma."""
        self._rewrite.blank(bang, bang + 1)
        self._rewrite.write(opener, b"(")
        self._rewrite.write(closer, b")")
        position = opener + 1
        while token := _REPETITION.search(self._code, position, closer):
            position = token.end()
            if token[0] == b";":
                self._rewrite.write(token.start(), b",")
            else:
                position = self._brackets.closer(token.start()) or closer
