"""The subwords of a file's vocabulary: what its words have between underscores.

A large repository has millions of words such as `dev_get_drvdata`, too many to pass over for a piece of one. But they
are made of few subwords, here `dev_`, `_get_` and `_drvdata`. A piece with an underscore, such as `ev_get_drv`, has the
end of one subword, some whole ones, and the start of another. Each of those is looked up directly, since a subword that
an underscore follows is stored backwards too.
"""

# Neither begins a signature, so subwords and words can share a field.
_FORWARDS = "#"
_BACKWARDS = "%"
_LETTERS = "[a-z0-9]*"
# A shorter start or end is in too many subwords to narrow anything.
_SHORTEST_EDGE = 2
_MOST_SUBWORDS = 8
# Tantivy refuses a pattern with a much longer text.
_LONGEST_IN_A_PATTERN = 48


def subwords_of(words: str) -> str:
    """The terms for the subwords of some words that have underscores. Both have spaces between."""
    subwords = set(words.replace("_", "_ _").split())
    followed = {subword.strip("_")[::-1] for subword in subwords if subword[-1] == "_"}
    return f" {_FORWARDS}".join(["", *subwords]) + f" {_BACKWARDS}".join(["", *followed])


def subword_patterns(piece: str) -> list[str]:
    """For a piece with an underscore: regexes that each match a term of any file which holds it."""
    first, *inner, last = piece.split("_")
    starts = [f"_{each}_" for each in sorted(set(inner), key=lambda each: (-len(each), each))[:_MOST_SUBWORDS]]
    if len(last) >= _SHORTEST_EDGE:
        starts.append(f"_{last}")
    patterns = [f"{_FORWARDS}{start[:_LONGEST_IN_A_PATTERN]}.*" for start in starts]
    if len(first) >= _SHORTEST_EDGE:
        patterns.append(f"{_BACKWARDS}{first[::-1][:_LONGEST_IN_A_PATTERN]}.*")
    return patterns


def containing_pattern(piece: str, signatures: str, starts_word: bool, ends_word: bool) -> str:
    """For a piece with no underscore: a regex that matches a term of any file which holds it.

    It is in a subword, or in a word with one of these signatures. The pass gives up on a word at its first underscore.
    """
    start = f"(?:{_FORWARDS}|{signatures})" if starts_word else f"(?:{_FORWARDS}_?|{signatures}){_LETTERS}"
    end = "" if ends_word and len(piece) <= _LONGEST_IN_A_PATTERN else f"{_LETTERS}_?"
    return start + piece[:_LONGEST_IN_A_PATTERN] + end
