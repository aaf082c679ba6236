"""Bash and its relatives."""

import re

from ..language import Language, Linking

_ALIAS = re.compile(rb"alias(?<![^\s;]alias)(?= [\w]++=)")


def _parsed_text(source: bytes) -> bytes:
    """The grammar takes `alias ll=…` for a command, but knows `local ll=…` for an assignment."""
    return _ALIAS.sub(b"local", source)


LANGUAGE = Language(
    name="shell",
    suffixes=("sh", "bash", "zsh", "ksh", "bats", "command", "ebuild", "eclass", "zsh-theme"),
    other_names=tuple("dash ash pkgbuild apkbuild .bashrc .bash_profile .bash_aliases .zshrc .zshenv .profile".split()),
    queries=("shell/shell.scm",),
    parsed_text=_parsed_text,
    reference_queries=("shell/references.scm",),
    grammar="bash",
    linking=Linking.INCLUDES,
    import_suffixes=("sh",),
    self_words=(),
    super_words=(),
)
