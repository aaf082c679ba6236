"""Text that looks like a secret. The rules aim to be sure rather than complete."""

import re

from ..pipeline.errors import VectrError

_SECRET_NAME = r"(?:pass(?:word|wd|phrase)|secret|token|(?:api|access|secret|private|encrypt)[_-]?key)"
_ASSIGNED = r"""["']?[ \t]{0,9}(?:=>?|:=?)[ \t]{0,9}["']?([^\s"'`,;]{8,})"""
# Where a rule has a group, that group is the secret.
_RULES = {
    "private key": r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:\s|\\[rn])+[\w+/=:,\\\s-]{16,}",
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
_STAND_IN = re.compile(r"^[$<{%*/~.\[]|\w[(\[]|^[A-Z]+(?:_[A-Z0-9]+)+\W*$|^[A-Za-z_]\w*(?:\.[A-Za-z_]+)+\W*$|^\d+\W*$")
_WORDS = re.compile(r"[A-Z]?[a-z]+(?:[_-]?[A-Z]?[a-z]{2,20}){0,8}\W*|[A-Z_]+\W*")


class SensitiveContentError(VectrError):
    code = "sensitive_content"


def _is_secret(match: re.Match[str]) -> bool:
    if not match.lastindex:
        return True
    value = match[1]
    is_quoted = match.string[match.start(1) - 1] in "\"'"
    return not _STAND_IN.search(value[:200]) and (is_quoted or not _WORDS.fullmatch(value[:24]))


def secret_rule(text: str) -> str | None:
    return next((rule for rule, pattern in _PATTERNS.items() if any(map(_is_secret, pattern.finditer(text)))), None)


def refuse_secrets(*texts: str, override: str | None = "allow_sensitive") -> None:
    if rule := secret_rule("\n".join(texts)):
        other_way = f", or set {override} if it is no secret" if override else ""
        raise SensitiveContentError(
            f"Not saved: the text looks like a secret (rule: {rule}). Leave the value out{other_way}."
        )


def redacted(text: str) -> str:
    def hide(match: re.Match[str]) -> str:
        start, end = match.span(match.lastindex or 0)
        before, after = match.string[match.start() : start], match.string[end : match.end()]
        return f"{before}[redacted]{after}" if _is_secret(match) else match[0]

    for pattern in _PATTERNS.values():
        text = pattern.sub(hide, text)
    return text
