"""Hiding secrets in what Vectr records. A wrong guess costs only a word of a record, so these rules are eager.

A secret is known by its shape, by what leads up to it, by the name that it is given to, or by looking random.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from .refusal import sure_secrets

HIDDEN = "[redacted]"
_Span = tuple[int, int]

# A value in any of the shell's quotes, or bare. The last group is the bare form.
_VALUE = re.compile(
    r"""\\"((?:[^"\\\n]|\\[^"\n])*+) | "((?:[^"\\\n]|\\.)*+) | \$?'([^'\n]*+) | `([^`\s]++)`
    | ((?:[^\s"'`;&<\\] | \\[^"\n] | [;&<](?![&/\s]|$|[\w ]{1,30}=))++)""",
    re.VERBOSE,
)
_JUDGED_CHARS = 200
# A variable, a placeholder, a path or a plain literal.
_NO_SECRET = re.compile(
    r"\$(?:[{(]|[A-Z_][A-Z0-9_]*+\b|[a-z_]++$|\d?$|env:)|%\w++%|%[s(]|\{[{\w]|<[\w -]*+>|\[redacted"
    r"|[~.]{0,2}/[\w.-]++(?:/|$)|[A-Z]:\\|[\s,()]"
    r"|(?i:true|false|yes|no|on|off|null|none|nil|undefined|str|string|int|bool|\d|\W*+)$"
)
_CODE = re.compile(r"[A-Za-z_][\w.:]*+[(\[]|[A-Za-z_]++(?:\.[A-Za-z_]++)++$")

# A name that may be a secret's, and what separates it from its value.
_NAMED = re.compile(
    r"""(?<![\w.-])
    (?=[\w.-]{0,80}?(?i:pass|pw|psk|secret|token|key|auth|cred|salt|pepper|dsn|cookie|pat|sig|pin|otp|jwt|sess|hook))
    (?P<name>[\w.-]{1,100}+) (?:\\?["']\]?)?
    (?: (?P<assigned>
            (?:[:\ ]\ ?[\w&]{1,12}+(?=\ =\ ["']))?      # a type
            [ \t]{0,40}+ (?:=>|[:?]?=(?!=)|:(?!:|//))
            (?:\ [|>]-?\n)?                             # a block of YAML
            [ \t]{0,40}+ (?:[br](?=["']))? )
      | (?P<nested>>(?=[^<\n]{1,200}+</) | ,?\s{1,40}+"?[Vv]alue"?[:=]\ ? | (?<=["']),\ ?(?=["'])
            | (?<=[Pp]assword)\((?=["']) | \ {1,40}+\|\ {1,40}+(?=\S{1,200}+\ {1,200}+\|))
      | (?<!["'\]]) [ \t]{1,40}+ (?:(?:is|was|to)[ :]{1,2})? )""",
    re.VERBOSE,
)
_NAME_PARTS = re.compile(r"[A-Z]?[a-z]++|[A-Z]+(?![a-z])")
_PASSWORD_PART = re.compile(r"pass(?:word|wd|phrase|code)|secret$|secretkey|(?<!by)(?<!com)(?<!ask)pass$|pwd?$|psk$")
_KEY_PART = re.compile(
    r"token$|(?<!mon)(?<!hot)key$|^(?:auth|creds?|credentials?|salt|pepper|dsn|cookie|pat|signature|pin|otp|jwt"
    r"|sessionid|webhook|secrets|keys)$"
)
# With one of these last, a name describes a secret, and does not hold one.
_DESCRIPTIONS = frozenset(
    """file path dir name names id ids type length len size count limit ttl timeout expiry expires header field stdin
    method mode provider backend policy enabled required prefix algorithm user username host port sock error""".split()
)
_ORDINARY_FIRST_PARTS = frozenset("no ask with sort primary foreign cache partition public lookup max test".split())
_AFTER_SET = re.compile(r"\b(?:set|setx|setenv|ENV|config) (?:-[\w-]{1,9} )?(?:\S{1,70}:)?$")

# Each ends where a secret begins.
_LEADS = re.compile(
    r"(?i:\bidentified (?:with \w{1,40} )?by |\b(?:require|master)(?:pass|auth) |-pass(?:in|out)? pass:"
    r"|\bauthorization\\?[\"']?: ?\\?[\"']?(?:bearer|basic|token|bot|api-?key) )"
    r"|\b(?:vault|cargo|wandb) (?:login|operator unseal) (?!-)|--from-literal[= ][\w.-]{1,100}=|\bAUTH (?=\S{6})"
    r"|\s(?:-[uU]|--user|--username) [^\s-]\S{0,99}+ -[pP] (?![-\d])|\bConvertTo-SecureString (?:-String )?(?!-)"
    r"|(?:auth ?= ?|Auth|\.login)\([\"'][^\"'\n]{0,100}+[\"'], ?(?=[\"'])|\bpypi-token\.\w{1,60} "
    r"|/user:\S{1,100}+ (?!/)|\s/p:(?![\w.]{1,60}=)|\buser-secrets set \S{1,100}+ "
    r"|\b[Pp]assword for \S{1,60}+ is:? (?=\S{0,60}\d)"
    r"|\blogin \S{1,60}\spassword (?=\S{1,200}+(?:\n|$))"
)
# The group of each is the secret.
_SHAPES = [
    re.compile(pattern)
    for pattern in (
        r"://[^\s:/@]{0,100}+:([^\s/]{1,200})@",
        r"https?://([\w-]{16,200}+)@",
        r"(?i)\bcookie: ?([\w.-]{1,100}+=[^\n\"']++)",
        r"\b(?:sqlplus|expdp|impdp) (?:-\w )?\w{1,60}/([^\s@]++)",
        r"(\$(?:2[aby]|argon2\w{0,2}|apr1|[156y])\$[^\s\"']{16,}+)",
        r"(?<![\w/-])((?:[A-Za-z][A-Za-z0-9]{0,11}+[_-]){1,3}[0-9a-f]{28,}+|[0-9a-f]{32}-us\d{1,2})\b",
        r"\b(?!\w{0,60}(?:SHA|COMMIT|HASH|REV|ID|DIGEST|SUM|REF|TAG))[A-Z_]{2,60}+=[\"']?([0-9a-f]{32,}+)\b",
        r"\b(?:echo|printf)(?: -[ne]| ['\"]%s(?:\\n)?['\"])? ([^|\n]{1,200}?) ?\|[^|\n]{0,200}?"
        r"(?:-stdin|--with-token|passw|sudo -k?S|\blogin\b|\bsecrets?\b|-passphrase|\bkinit\b|\benv add\b|base64)",
        r"(?:-stdin|--with-token|passwd|sudo -k?S|\bsecrets?\b)[^|\n<]{0,200}+<<< ?([^\n|;&]++)",
    )
]
_BEFORE_THE_LAST_WORD = r"\s(?=(?:\S{1,200}+|'[^']{1,200}')\s{0,9}$)"
# Options that take a secret only with certain programs: `-p` is a port or a parent folder with others.
_SECRET_OPTIONS = [
    (re.compile(rf"\b(?:{programs})(?:\.exe)?(?=\s)(?:\\\n|'[^'\n]*+'|\"[^\"\n]*+\"|[^\n;|&])*+"), re.compile(option))
    for programs, option in {
        r"mysql\w{0,9}|mariadb[\w-]{0,9}|7z[az]?|unrar|rar": r"\s-p(?=\S)",
        r"(?:docker|podman|buildah|skopeo|oras|registry|az|oc|cf) login|mongo\w{0,9}|twine|cqlsh|cypher-shell"
        r"|security add-\w{1,9}-password|useradd|usermod": r"\s-[pw][ =]?",
        r"sshpass(?= -p)": r"^sshpass -p ?",
        r"curl|https?|xh": r"\s(?:-[a-zA-Z]{0,5}[uUa] ?|--(?:proxy-)?(?:user|auth)[ =])[\"']?[^\s:/]{0,100}+:(?!//)",
        r"curl": r"\s(?:-b|--cookie|--oauth2-bearer) ",
        r"redis-cli|valkey-cli": r"\s-a ",
        r"sqlcmd|bcp|zip|unzip|mosquitto_[ps]ub|ipmitool": r"\s-P ?",
        r"ldap\w{1,9}": r"\s-w ?",
        r"ssh-keygen": r"\s-[NP] ",
        r"openssl": r"\s-[kK] ",
        r"lftp": r"\s-u [^\s,]{1,100}+,",
        r"snmp\w{1,9}": r"\s-[AXc] ",
        r"nuget": r"\s-k ",
        r"smbclient|rpcclient": r"\s-U ?[\"']?[^\s%]{1,100}+%",
        r"htpasswd(?= -\w{0,5}b)|rabbitmqctl (?:add_user|change_password)": _BEFORE_THE_LAST_WORD,
        r"gh secret set|secret set|put-parameter|put-secret-value": r"\s(?:-b|--body|--value)[ =]",
        r"secrets set|config:set|kv put": r"\s[\w.-]{1,100}+=",
    }.items()
]

_TOKEN = re.compile(r"[A-Za-z0-9+/_-]{16,}+={0,2}")
_TOKEN_PART = re.compile(r"[^/]++")
_SYLLABLES = re.compile(r"[A-Z]?[a-z]++|[A-Z]++|\d++")
_LONG_RUN = re.compile(r"[A-Za-z0-9]{16,}+")
_HEXADECIMAL = re.compile(r"(?:0x)?[0-9a-fA-F]++")
_MOST_REPEATED = 20


def redacted(text: str, known: Iterable[str] = ()) -> str:
    """The text without whatever may be a secret, and without the `known` secrets."""
    pieces = []
    position = 0
    for start, end in sorted(_secret_spans(text)):
        if start >= position:
            pieces += [text[position:start], HIDDEN]
        position = max(position, end)
    text = "".join([*pieces, text[position:]])
    for secret in known:
        text = text.replace(secret, HIDDEN)
    return text


def secrets_in(text: str) -> list[str]:
    """The secrets that are unusual enough to be recognized elsewhere. A password such as `postgres` is not."""
    values = dict.fromkeys(text[start:end] for start, end in _secret_spans(text))
    unusual = [each for each in values if len(each) >= 12 or (len(each) >= 6 and not each.isalpha())]
    return sorted(unusual[:_MOST_REPEATED], key=len, reverse=True)


def names_a_secret(name: str) -> bool:
    """Whether a variable, option or field with this name holds a secret."""
    return bool(_kind_of_secret(name))


def _secret_spans(text: str) -> Iterator[_Span]:
    """The span of everything that may be a secret. They may overlap."""
    for _, span in sure_secrets(text):
        yield span
    for pattern in _SHAPES:
        yield from (match.span(1) for match in pattern.finditer(text) if not _NO_SECRET.match(match[1].strip("\"'")))
    yield from _values_after(_LEADS, text)
    for program, option in _SECRET_OPTIONS:
        for command in program.finditer(text):
            for start, end in _values_after(option, command[0]):
                yield command.start() + start, command.start() + end
    yield from _values_after(_NAMED, text, _is_named_secret)
    yield from _random_tokens(text)


class _Value(NamedTuple):
    text: str
    span: _Span
    is_quoted: bool


def _value_at(text: str, position: int, limit: int) -> _Value | None:
    """The quoted or bare value that starts at a position, read no further than `limit`."""
    match = _VALUE.match(text, position, limit)
    if match is None or not match.lastindex:
        return None
    is_quoted = match.lastindex < _VALUE.groups
    start = match.start(match.lastindex)
    value = match[match.lastindex] if is_quoted else match[match.lastindex].rstrip(",)]}")
    return _Value(value, (start, start + len(value)), is_quoted)


def _values_after(
    lead: re.Pattern[str], text: str, is_secret: Callable[[re.Match[str], _Value], bool] | None = None
) -> Iterator[_Span]:
    """The spans of the values that follow each match of `lead`, and that `is_secret` accepts."""
    position = 0
    while match := lead.search(text, position):
        position = match.end()
        # Judging reads only a value's start, so a run of names that hold no secret takes linear time.
        value = _value_at(text, position, position + _JUDGED_CHARS)
        if value and not _NO_SECRET.match(value.text) and (is_secret is None or is_secret(match, value)):
            value = _value_at(text, position, len(text)) or value
            position = value.span[1]
            yield value.span


@lru_cache(maxsize=1_000)
def _kind_of_secret(name: str) -> Literal["password", "key", ""]:
    """The kind of secret that a name suggests, if any.

    A password may be any word. A key is more often something else, such as a dictionary's.
    """
    parts = [part.lower() for part in _NAME_PARTS.findall(name.rstrip(".").rpartition(".")[2])]
    if not parts or parts[-1] in _DESCRIPTIONS:
        return ""
    if parts == ["sig"]:
        return "key"
    if parts[0] not in ("no", "ask") and any(map(_PASSWORD_PART.search, parts)):
        return "password"
    is_ordinary = parts[0] in _ORDINARY_FIRST_PARTS and not (parts[0] == "test" and name.isupper())
    return "key" if not is_ordinary and any(map(_KEY_PART.search, parts)) else ""


def _is_named_secret(match: re.Match[str], value: _Value) -> bool:
    """Whether the value that follows a match of `_NAMED` is a secret."""
    name = match["name"]
    # What assigns the value, such as "=" or ": ". Empty if only spaces or nesting separate the two.
    sign = match["assigned"] or ""
    nesting = match["nested"] or ""
    is_option = name[0] == "-"
    kind = _kind_of_secret(name)
    if not kind or (name == "PASS" and sign.startswith(":")):  # The latter is a test's result.
        return False
    if name.isupper() and sign == "=":  # An environment variable.
        return True
    if not value.is_quoted and (_CODE.match(value.text) or (value.text[0] == "-" and not sign)):
        return False
    before = match.string[max(0, match.start() - 80) : match.start()]
    after = match.string[value.span[1] : value.span[1] + 2]
    if nesting.rstrip() == "," and not before.endswith(("('", '("')) and not is_option:
        return False  # Two strings in a list.

    is_argument = not sign and (is_option or bool(_AFTER_SET.search(before)))
    is_given = bool(nesting) or sign == "=" or is_argument
    is_quoted = value.is_quoted and (bool(sign) or kind == "password")
    is_setting = bool(sign) and _is_a_setting(before, after, may_follow_words=kind == "password")
    # As in `connect(password=password)`.
    is_variable = not value.is_quoted and not is_option and value.text.lower() == name.rpartition(".")[2].lower()
    if (is_given or is_quoted or is_setting) and not is_variable:
        is_specific = name.strip("-").lower() not in ("key", "keys", "auth", "sig", "signature")
        if kind == "password" or (is_specific and len(value.text) >= 6):
            return True

    # Otherwise the value itself must look like a secret. The weaker the hint, the longer it must be.
    if kind == "password":
        shortest = 6
    elif sign:
        shortest = 8
    else:
        shortest = 12
    return _mixes_letters_and_digits(value.text) and len(value.text) >= shortest


def _is_a_setting(before: str, after: str, may_follow_words: bool) -> bool:
    """Whether a name and its value are alone on a line, as in YAML, or alone in quotes, as a header is."""
    if before[-1:] in ("'", '"') and before[-1] == after[:1]:
        return True
    opens_line = not before.rpartition("\n")[2].strip(" \t+-")
    return (opens_line or may_follow_words) and (after[:1] in ("", "\n") or after == " #")


def _mixes_letters_and_digits(value: str) -> bool:
    return any(map(str.isdigit, value)) and any(map(str.isalpha, value)) and "::" not in value


def _random_tokens(text: str) -> Iterator[_Span]:
    """The spans of tokens that look random, as any vendor's keys do.

    Hexadecimal is left alone, since it is nearly always a commit or a digest.
    """
    for token in _TOKEN.finditer(text):
        if len(token[0]) >= 30 and _is_random(token[0]) and not token[0].islower():
            yield token.span()
            continue
        for part in _TOKEN_PART.finditer(text, *token.span()):
            if any(map(_is_random, _LONG_RUN.findall(part[0]))):
                yield part.span()


def _is_random(token: str) -> bool:
    """Whether a token changes between capitals, small letters and digits far more often than names do."""
    syllables = _SYLLABLES.findall(token)
    letters = "".join(syllables)
    if not syllables or _HEXADECIMAL.fullmatch(letters):
        return False
    if letters.islower() and len(token) >= 20 and token.isalnum() and sum(map(str.isdigit, syllables)) >= 4:
        return True
    if letters.isalpha():
        longest_mean = 2.4
    elif len(letters) < 24:
        longest_mean = 3.0
    else:
        longest_mean = 3.3
    in_words = sum(len(each) for each in syllables if len(each) >= 4 and each[1:].islower())
    return len(letters) / len(syllables) < longest_mean and (letters.islower() or in_words < 0.55 * len(letters))
