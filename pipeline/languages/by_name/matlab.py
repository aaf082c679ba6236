"""Tells MATLAB from Objective-C, whose suffix it shares, and reads Octave's dialect as MATLAB."""

import re

_OBJECTIVE_C = re.compile(
    r"^[ \t]*+(?:#(?:import|include|define|ifn?def|pragma)\b"
    r"|@(?:interface|implementation|protocol|import|end)\b|//|/\*)",
    re.MULTILINE,
)
_MATLAB = re.compile(r"^[ \t]*+(?:%|#[# ]|function\b|classdef\b|end\w*+[ \t\r;]*+$)|^\w++ ?[=(]", re.MULTILINE)
_OCTAVE = re.compile(
    rb"""(?P<kept>%[^\n]*+|(?<![\w)\]}.'])'[^'\n]*+'?)|(?P<string>"(?:[^"\\\n]|\\.)*+"?)|(?P<comment>#[^\n]*+)|(?P<not>!)"""
    rb"|\b(?P<end>end(?:function|if|for|parfor|while|switch|_try_catch|_unwind_protect|classdef|methods|properties))\b"
    rb"|\b(?P<catch>unwind_protect_cleanup)\b|\b(?P<try>unwind_protect)\b|(?P<assignment>[-+*/|&]=)"
    rb"|(?P<head>^[ \t]*+function\b[^\n(%#]{0,200}+\([^\n)%#]{0,500}+)",
    re.MULTILINE,
)
_DEFAULT_VALUE = re.compile(rb"=[^,]*+")


def recognizes(text: str) -> bool:
    return not _OBJECTIVE_C.search(text) and _MATLAB.search(text) is not None


def without_octave(source: bytes) -> bytes:
    """The text with MATLAB's own words in place of Octave's."""
    return _OCTAVE.sub(_in_matlab, source)


def _in_matlab(found: re.Match[bytes]) -> bytes:
    written = found[0]
    match found.lastgroup:
        case "comment":
            return b"%" + written[1:]
        case "string":
            return written.replace(b"\\\\", b"  ").replace(b'\\"', b'""')
        case "head":
            name, bracket, parameters = written.partition(b"(")
            return name + bracket + _DEFAULT_VALUE.sub(lambda default: b" " * len(default[0]), parameters)
        case "not":
            return b"~"
        case "assignment":
            return b" ="
        case "end" | "try" | "catch" as word:
            return word.encode().ljust(len(written))
    return written
