"""Refusing to save a text that holds a secret. A wrong guess blocks the user, so these rules need a sure sign."""

import re
from collections.abc import Iterator

from ...pipeline.errors import VectrError

_SECRET_NAME = r"(?:pass(?:word|wd|phrase)|secret|token|(?:api|access|secret|private|encrypt)[_-]?key)"
_ASSIGNED = r"""["']?[ \t]{0,9}(?:=>?|:=?)[ \t]{0,9}["']?([^\s"'`,;]{8,})"""
# Where a rule has a group, that group is the secret.
_RULES = {
    "private key": r"-----BEGIN [A-Z ]{0,40}PRIVATE KEY[A-Z ]{0,40}-----(?:\s|\\[rn])+[\w+/=:,\\\s-]{16,}",
    "AWS access key": r"\b(?:AKIA|ASIA)[0-9A-Z]{16}\b",
    "GitHub token": r"\b(?:gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,})",
    "GitLab token": r"\bglpat-[\w-]{20,}",
    "Slack token": r"\bxox[abeprs]-[A-Za-z0-9-]{10,}|hooks\.slack\.com/services/T\w+/B\w+/\w{20,}",
    "Stripe key": r"\b[rs]k_(?:live|test)_[A-Za-z0-9]{20,}",
    "model API key": r"(?<![\w-])sk-(?=[\w-]{0,60}\d)[\w-]{24,}|\bhf_[A-Za-z0-9]{30,}",
    "Google API key": r"\bAIza[\w-]{35}",
    "package registry token": r"\bnpm_[A-Za-z0-9]{36}|\bpypi-AgE[\w-]{40,}",
    "JSON web token": r"(?<![\w-])eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}",
    "password in a URL": r"://[^\s:/@]{0,100}:([^\s/@]{6,200})@",
    "bearer token": r"(?i)\b(?:bearer|authorization:\s{0,3}basic)\s{1,3}([\w.~+/=-]{20,})",
    "password or key assignment": f"(?i){_SECRET_NAME}{_ASSIGNED}",
}
_PATTERNS = {rule: re.compile(pattern) for rule, pattern in _RULES.items()}
# A reference, a path, an expression or a name, where a value could stand.
_PLACEHOLDER = re.compile(
    r"^[$<{%*/~.\[]|\w[(\[]|^[A-Z]+(?:_[A-Z0-9]+)+\W*$|^[A-Za-z_]\w*(?:\.[A-Za-z_]+)+\W*$|^\d+\W*$"
)
_WORDS = re.compile(r"[A-Z]?[a-z]++(?:[_-]?[A-Z]?[a-z]{2,}+){0,8}\W*|[A-Z_]+\W*")


class SensitiveContentError(VectrError):
    """A text was not saved, because it looks like a secret."""

    code = "sensitive_content"


def refuse_secrets(*texts: str, override: str | None = "allow_sensitive") -> None:
    """Raise SensitiveContentError if a text holds a secret. `override` is the option that the message suggests."""
    if rule := secret_rule("\n".join(texts)):
        other_way = f", or set {override} if it is no secret" if override else ""
        raise SensitiveContentError(
            f"Not saved: the text looks like a secret (rule: {rule}). Leave the value out{other_way}."
        )


def secret_rule(text: str) -> str | None:
    """The name of the first rule that finds a secret in the text. None if none does."""
    return next((rule for rule, _ in sure_secrets(text)), None)


def sure_secrets(text: str) -> Iterator[tuple[str, tuple[int, int]]]:
    """Each secret in the text, as the name of its rule and its span."""
    for rule, pattern in _PATTERNS.items():
        for match in pattern.finditer(text):
            if _is_secret(match):
                yield rule, match.span(match.lastindex or 0)


def _is_secret(match: re.Match[str]) -> bool:
    """Whether a rule's match is a real value, and not a placeholder or plain words."""
    if not match.lastindex:
        return True
    value = match[1]
    is_quoted = match.string[match.start(1) - 1] in "\"'"
    return not _PLACEHOLDER.search(value[:200]) and (is_quoted or not _WORDS.fullmatch(value[:24]))
