"""English singulars and plurals, by the common rules with which frameworks name a resource's parts."""

_IRREGULAR = {"person": "people", "child": "children", "man": "men", "woman": "women", "medium": "media"}
_UNCOUNTABLE = ("news", "series", "species", "information", "equipment", "data", "sheep", "fish", "money")
_TAKE_ES = ("ss", "us", "x", "ch", "sh", "zz")


def plural(word: str) -> str:
    start, underscore, last = word.rpartition("_")
    if last in _IRREGULAR:
        return start + underscore + _IRREGULAR[last]
    if word.endswith(_TAKE_ES):
        return f"{word}es"
    if last in _UNCOUNTABLE or word.endswith("s"):
        return word
    return f"{word[:-1]}ies" if word.endswith("y") and word[-2:-1] not in "aeiou" else f"{word}s"


def singular(word: str) -> str:
    start, underscore, last = word.rpartition("_")
    for one, many in _IRREGULAR.items():
        if last == many:
            return start + underscore + one
    if last in _UNCOUNTABLE or word.endswith(_TAKE_ES):
        return word
    if word.endswith("ies"):
        return f"{word[:-3]}y"
    return word[:-2] if word.removesuffix("es").endswith(_TAKE_ES) else word.removesuffix("s")
