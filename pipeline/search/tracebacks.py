"""Reading stack traces and compilers' errors out of pasted text. `frames.py` finds their places in the index.

Lines may carry a log's prefix, so every format is searched for within a line. A path is read from its last space on,
which is enough, since only its end is compared.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import unquote

_LONGEST_LINE = 1_000
_MOST_LINES = 5_000

_PATH = r"(?<![^\s(\[<'\"`=,])(?P<path>(?:\w{1,20}:)?[^\s:()\[\]<>'\"`=,]{0,300}\.[A-Za-z]\w{0,9})"
_LINE = r"(?P<line>\d{1,9})"

_PYTHON = re.compile(rf'File "(?P<path>[^"]{{1,500}})", line {_LINE}(?:,? in (?P<name>\S+))?')
_IPYTHON = re.compile(rf"^(?:File )?{_PATH}(?::{_LINE},)? in (?P<name>[\w.<>]+)(?:\(|$)")
_IPYTHON_ARROW = re.compile(rf"-+> *{_LINE} (?P<code>.*)")
_PYTEST = re.compile(rf"{_PATH}:{_LINE}:(?: in (?P<name>\S+)| [A-Z]\w+| *)$")
_JVM = re.compile(
    r"\bat (?:[\w.@-]{0,100}/){0,2}(?P<name>[\w$.<>-]{1,300})\((?P<path>[\w$ .-]{1,100})(?::(?P<line>\d{1,9}))?\)"
)
_V8 = re.compile(
    r"\bat (?:(?:async )?(?P<new>new )?(?P<name>(?:[gs]et )?[^\s(]{1,200})(?: \[as [^\]]{1,100}\])? \(|(?:async )?)"
    rf"(?P<path>.{{1,500}}?):{_LINE}:\d+\)?(?: \{{)?$"
)
_FIREFOX = re.compile(rf"^(?P<name>[\w$.<>/*]{{0,200}})@(?P<path>\S{{1,500}}?):{_LINE}:\d+$")
_VITEST = re.compile(rf"❯ (?P<name>[\w$.#]{{1,200}}) (?P<path>\S{{1,500}}?):{_LINE}:\d+$")
_DOTNET = re.compile(
    rf"\b(?:at|bei|à|en) (?P<name>\w[\w.`+<>|$\[\],]{{1,300}}) ?\([^()]{{0,500}}\)(?:\+MoveNext\(\))?"
    rf"(?:$| (?:\[0x\w{{1,16}}\] )?\w{{2,4}} (?P<path>.{{1,500}}?):(?:\w{{4,5}} )?{_LINE})"
)
_RUBY = re.compile(rf"{_PATH}:{_LINE}:in [`'](?P<name>[^']{{1,200}})'")
# Rails shortens a gem's path to `rack (2.2.3) lib/rack/head.rb`.
_GEM = re.compile(r"(?<!\S)([\w-]{1,80}) \((\d[\w.]{0,20})\) $")
_PHP = re.compile(rf"#\d{{1,4}} (?:(?P<path>.{{1,500}}?)\({_LINE}\)|\[internal function\]): (?P<name>[^\s(]+)")
_PHP_ORIGIN = re.compile(rf"\b(?:in|at) {_PATH}(?::| on line ){_LINE}\)?$")
_NATIVE = re.compile(rf"#\d{{1,4}} +(?:0x\w{{1,16}} in )?(?P<name>[\w:~]{{1,200}}+).{{0,300}}? {_PATH}:{_LINE}")
# Go and Rust give a function on one line, and its place on the next.
_GO_FUNCTION = re.compile(
    r"(?:^|\s)(?P<name>[\w/.%-]{1,200}+(?:\(\*?[\w.\[\]]{1,100}\)|\[\.\.\.\])?[\w.]{0,100})"
    r"(?:\(.{0,300}\)| in goroutine \d+)?$"
)
_RUST_FUNCTION = re.compile(r"(?:^|\s)\d{1,4}: {1,8}(?:0x\w{1,16} - )?(?P<name>[\w<].{0,300})$")
# `path:3`, `path(3,5)`, Maven's `path:[3,5]`, Kotlin's `path: (3, 5)`, and a link's `path#L3`.
_PLACE = re.compile(rf"{_PATH}(?:: \(|:\[?|\(|#L| on line ){_LINE}")

# Lines that begin a trace. The JVM and PHP print a cause after what it caused.
_TRACE_START = re.compile(r"Traceback \(most recent|most recent call first|^goroutine \d|^Caused by|\[cause\]")
_CAUSE = re.compile(r"Caused by|\[cause\]")
_OTHER_TRACE_LINE = re.compile(
    r"[\s^~|=_-]*$|\.\.\.|\d+ *\||stack backtrace|Stack trace|During handling of|The above exception|--- End of|note: "
)

_ESCAPED_FRAME_BREAK = re.compile(r"\\n(?:\s|\\t|#\d)")
_JSON_ESCAPE = re.compile(r'\\[nrt"\\]')
_UNESCAPED = {r"\n": "\n", r"\r": "", r"\t": "\t", r"\"": '"', r"\\": "\\"}

_CLOSURE_NAME = re.compile(r"func\d+|gowrap\d+|\d+|\{+closure.*|<.*>|lambda|invokeSuspend")
_RUST_HASH = re.compile(r"::h[0-9a-f]{16}$")
_BRACKETS = re.compile(r"\[[^\[\]]*+\]|`\d+|(?<=[\w:])<[^<>]*+>")
_DOTNET_GENERATED = re.compile(r"<(\w+)>[a-z]__")


@dataclass
class WrittenFrame:
    """A frame as the trace gives it. It has a path, or a qualified function, or both."""

    path: str = ""
    line: int = 0
    # The function's name last, after whatever qualifies it. Empty for code that is in no named function.
    names: list[str] = field(default_factory=list)
    # The line's own text, which Python prints.
    code: str = ""
    # The path by which its package is imported. Empty for `main`.
    go_package: str = ""
    # How its file's name must end, where the trace gives no path but its format tells the language.
    suffix: str = ""

    @property
    def function(self) -> str:
        return self.names[-1] if self.names else ""


class PastedTrace(NamedTuple):
    """The frames of a text, innermost first, and those of its lines that belong to no trace."""

    frames: list[WrittenFrame]
    other_lines: list[str]


def read_trace(text: str) -> PastedTrace:
    """Find every trace in the text. Of chained errors, the root cause's frames come first."""
    if "\n" not in text and _ESCAPED_FRAME_BREAK.search(text):  # It was copied from a JSON log.
        text = _JSON_ESCAPE.sub(lambda escape: _UNESCAPED[escape[0]], text)
    reader = _TraceReader()
    for line in text.split("\n")[:_MOST_LINES]:
        reader.read(line[:_LONGEST_LINE].rstrip())
    return PastedTrace(reader.frames(), reader.other_lines)


@dataclass
class _Trace:
    frames: list[WrittenFrame] = field(default_factory=list)
    # None until its heading or a frame's format shows it.
    is_innermost_last: bool | None = None


class _TraceReader:
    """Takes a text line by line."""

    def __init__(self) -> None:
        self.other_lines: list[str] = []
        self._trace = _Trace()
        self._traces = [self._trace]
        self._previous_line = ""
        # The frame that the next lines may quote the code of.
        self._quoted: WrittenFrame | None = None

    def frames(self) -> list[WrittenFrame]:
        return [frame for each in self._traces for frame in each.frames[:: -1 if each.is_innermost_last else 1]]

    def read(self, line: str) -> None:
        stripped = line.strip()
        if _TRACE_START.search(stripped):
            self._begin_trace(stripped)
        elif not (self._read_frame(stripped) or self._read_quoted_code(line) or _OTHER_TRACE_LINE.match(stripped)):
            self.other_lines.append(line)
        self._previous_line = stripped

    def _begin_trace(self, line: str) -> None:
        self._trace = _Trace()
        self._quoted = None
        if "most recent call" in line:
            self._trace.is_innermost_last = "call last" in line
        if _CAUSE.search(line):
            self._traces.insert(0, self._trace)
            self.other_lines.append(line)
        else:
            self._traces.append(self._trace)

    def _read_frame(self, line: str) -> bool:
        if "." not in line and ":" not in line:
            return False
        formats: tuple[tuple[re.Match[str] | None, Callable[[re.Match[str]], bool]], ...] = (
            (_PYTHON.search(line), self._add_python),
            (_RUBY.search(line), self._add_ruby),
            (_JVM.search(line), self._add_jvm),
            (_PHP.search(line), self._add_php),
            (_IPYTHON.search(line) or _PYTEST.search(line), self._add_python_tool),
            (_V8.search(line) or _FIREFOX.search(line) or _VITEST.search(line), self._add_javascript),
            (_DOTNET.search(line), self._add_dotnet),
            (_NATIVE.search(line), self._add_native),
            (_PHP_ORIGIN.search(line) or _PLACE.search(line), self._add_place),
            (_RUST_FUNCTION.match(line), self._add_rust_function),
        )
        return any(match and add(match) for match, add in formats)

    def _read_quoted_code(self, line: str) -> bool:
        frame = self._quoted
        if frame is None:
            return False
        if arrow := _IPYTHON_ARROW.match(line.strip()):
            frame.line = int(arrow["line"])
            frame.code = arrow["code"].strip()
            return True
        if line[:1].strip():
            self._quoted = None
            return False
        is_numbered = line.strip().partition(" ")[0].isdecimal()
        if not frame.code and not is_numbered:
            frame.code = line.strip()
        return True

    def _add(self, match: re.Match[str], names: list[str]) -> WrittenFrame:
        frame = WrittenFrame(_plain_path(match["path"] or ""), int(match["line"] or 0), names)
        self._trace.frames.append(frame)
        self._quoted = None
        return frame

    # One method for each format. It returns False to let the next format try the line.

    def _add_python(self, match: re.Match[str]) -> bool:
        name = match["name"] or ""
        self._quoted = self._add(match, [] if name.endswith(">") else _named(name.split(".")))
        if self._trace.is_innermost_last is None:
            self._trace.is_innermost_last = True
        return True

    def _add_python_tool(self, match: re.Match[str]) -> bool:
        return match["path"].endswith((".py", ".pyc", ".pyx")) and self._add_python(match)

    def _add_ruby(self, match: re.Match[str]) -> bool:
        name = match["name"].rpartition(" in ")[2]  # As in `block (2 levels) in save`.
        frame = self._add(match, [] if name.startswith("<") else re.split(r"::|[#.]", name))
        if gem := _GEM.search(match.string[: match.start()]):
            frame.path = f"gems/{gem[1]}-{gem[2]}/{frame.path}"
        return True

    def _add_jvm(self, match: re.Match[str]) -> bool:
        has_file = "." in match["path"] and " " not in match["path"]
        if "." not in match["name"] or not (has_file or match["path"] in ("Unknown Source", "SourceFile")):
            return False
        *package, owner, method = match["name"].split(".")
        owners = owner.split("$")
        if method == "<init>":
            method = owners[-1]
        # The compiler's own methods are named after the user's: `lambda$save$0`, `save$default`.
        methods = _named(method.removeprefix("access$").partition("-")[0].split("$"))[:1]
        if owners[-1].isdecimal() and method == "invoke":  # A Kotlin lambda, in a class named after its function.
            methods = []
        frame = self._add(match, [*package, *_named(owners), *methods])
        frame.path = "/".join([*package, match["path"]]) if has_file else ""
        return True

    def _add_php(self, match: re.Match[str]) -> bool:
        # A line names the function that was called there, which is the one that holds the frame before it.
        if self._trace.frames and not self._trace.frames[-1].names and "{closure" not in match["name"]:
            self._trace.frames[-1].names = re.split(r"->|::|\\", match["name"])
        self._add(match, [])
        return True

    def _add_dotnet(self, match: re.Match[str]) -> bool:
        name = match["name"]
        if "." not in name:
            return False
        if generated := _DOTNET_GENERATED.search(name):  # An async method's state machine, or a lambda.
            name = f"{name.partition('<')[0]}{generated[1]}"
        parts = _named(re.split(r"[.+]", _BRACKETS.sub("", name)))
        if len(parts) > 1 and parts[-1] in ("ctor", "cctor"):
            parts[-1] = parts[-2]
        self._add(match, parts)
        return True

    def _add_javascript(self, match: re.Match[str]) -> bool:
        name = (match["name"] or "").rpartition(" ")[2].rpartition("*")[2].partition("/")[0]
        names = [] if name.endswith(">") else [part.lstrip("#") for part in name.split(".") if part]
        if names and match.groupdict().get("new"):
            names.append("constructor")
        self._add(match, names or self._function_on_previous_line(match["path"]))
        return True

    def _add_native(self, match: re.Match[str]) -> bool:
        self._add(match, match["name"].split("::"))
        return True

    def _add_place(self, match: re.Match[str]) -> bool:
        names = self._function_on_previous_line(match["path"])
        if not names:
            # A compiler's message, or a sentence, may mention several places.
            self.other_lines.append(match.string)
            for each in list(_PLACE.finditer(match.string)) or [match]:
                self._add(each, [])
        else:
            frame = self._add(match, names)
            if frame.path.endswith(".go") and (go := _GO_FUNCTION.search(self._previous_line)):
                folders, slash, name = go["name"].partition("[")[0].rpartition("/")
                package = unquote(folders + slash + name.partition(".")[0])
                frame.go_package = "" if package == "main" else package
        return True

    def _add_rust_function(self, match: re.Match[str]) -> bool:
        """A release build's backtrace has no places. Where one follows, it takes this frame's place."""
        if "::" not in match["name"]:
            return False
        self._trace.frames.append(WrittenFrame(names=_rust_names(match["name"]), suffix=".rs"))
        return True

    def _function_on_previous_line(self, path: str) -> list[str]:
        previous = self._previous_line
        if path.endswith(".go") and (go := _GO_FUNCTION.search(previous)) and "." in go["name"]:
            name = _BRACKETS.sub("", go["name"].rpartition("/")[2])
            names = _named([part.strip("(*)") for part in name.split(".")])
        elif path.endswith(".rs") and (rust := _RUST_FUNCTION.search(previous)):
            names = _rust_names(rust["name"])
            if self._trace.frames[-1:] == [WrittenFrame(names=names, suffix=".rs")]:
                self._trace.frames.pop()
        else:
            return []
        if self.other_lines and self.other_lines[-1].strip() == previous:
            self.other_lines.pop()
        return names


def _rust_names(function: str) -> list[str]:
    """`<shop::Cart as Total>::sum` is a method of `Cart`."""
    owner, _, rest = _BRACKETS.sub("", _RUST_HASH.sub("", function)).partition(" as ")
    return _named([part.strip("<>&") for part in f"{owner}{rest.partition('>')[2]}".split("::")])


def _named(parts: list[str]) -> list[str]:
    """The parts of a qualified name, without those that a compiler makes up for a closure."""
    return [part for part in parts if part and not _CLOSURE_NAME.fullmatch(part)]


def _plain_path(path: str) -> str:
    """A path with forward slashes, whether it was written as a URL or for Windows."""
    if "://" in path:
        path = unquote(path.partition("://")[2].partition("?")[0])
    parts = [part for part in path.replace("\\", "/").split("/") if part not in ("", ".", "..")]
    return "/".join(parts).removesuffix("c") if path.endswith(".pyc") else "/".join(parts)
