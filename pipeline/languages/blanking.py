"""For files that are only partly code: hiding the rest from the grammar, with every offset and line kept."""

Span = tuple[int, int]

_BLANKS = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))


def only(source: bytes, kept: list[Span]) -> bytearray:
    """The source with all but these spans turned into spaces."""
    blanked = bytearray(source.translate(_BLANKS))
    for start, end in kept:
        blanked[start:end] = source[start:end]
    return blanked


def between(spans: list[Span], length: int) -> list[Span]:
    """What lies around and between spans that are in order."""
    starts = [0, *(end for _, end in spans)]
    ends = [*(start for start, _ in spans), length]
    return [(start, end) for start, end in zip(starts, ends, strict=True) if start < end]
