"""Bash and its relatives."""

from ..language import Language, Linking

LANGUAGE = Language(
    name="shell",
    suffixes=("sh", "bash", "zsh", "ksh", "bats", "command", "ebuild", "eclass", "zsh-theme"),
    other_names=tuple("dash ash pkgbuild apkbuild .bashrc .bash_profile .bash_aliases .zshrc .zshenv .profile".split()),
    queries=("shell/shell.scm",),
    grammar="bash",
    linking=Linking.INCLUDES,
    import_suffixes=("sh",),
    separators=(),
    self_words=(),
    super_words=(),
)
