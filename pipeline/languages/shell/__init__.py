"""Bash and its relatives."""

from ..language import Language, Linking

LANGUAGE = Language(
    name="shell",
    suffixes=("sh", "bash", "zsh"),
    other_names=("dash", "ksh"),
    queries=("shell/shell.scm",),
    grammar="bash",
    linking=Linking.INCLUDES,
    import_suffixes=("sh",),
    separators=(),
    self_words=(),
    super_words=(),
)
