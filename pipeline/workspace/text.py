"""Bytes to text, with the lines that an editor shows."""

import logging

logging.getLogger("bs4.dammit").setLevel(logging.ERROR)


CHARS_PER_TOKEN = 4


def decode(data: bytes) -> str:
    """Lines of the result end in LF alone. Split on that: form feeds and U+2028 end no line."""
    from bs4 import UnicodeDammit

    text = UnicodeDammit(data, user_encodings=["utf-8"]).unicode_markup or ""
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def split_lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def printable(name: str) -> str:
    """A file name as valid Unicode, whatever bytes it holds."""
    return name.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")


def clip_line(line: str, longest: int = 2_000) -> str:
    hidden = len(line) - longest
    return f"{line[:longest]}… [{hidden:,} more characters on this line of the file]" if hidden > 0 else line


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
