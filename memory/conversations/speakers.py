"""Where a question names one of a conversation's speakers."""

import re

_WORD = re.compile(r"([\w-]+)(['’]s\b)?")
_MONTHS = frozenset("april may june july august".split())
_ORDINARY_WORDS = _MONTHS | frozenset(
    """amber art autumn bill bob brook buck bud carol chase chip chuck cliff crystal dawn dean don dot drew earl eve
    faith frank gene ginger grace grant guy harry hazel holly hope hunter iris ivy jack jade jay joy lance lily mark
    max miles nick olive page pat pearl penny ray reed rich rob robin rose ruby rusty sandy sky sue summer victor
    violet wade ward will""".split()
)
_DETERMINERS = frozenset("a an the this that these those my your his her its our their each every any no".split())
_BEFORE_A_NAME = frozenset("did does is was has had would could and with about".split())
_AFTER_A_NAME = frozenset("and or said told had went got made took bought met thought will would can could".split())
_BEFORE_A_MONTH = frozenset("in since until till last next this early late mid during every".split())


def mentions(question: str, speakers: set[str]) -> list[re.Match[str]]:
    """The words that name a speaker. A match's first group is the name, and its second any possessive ending."""
    words, found = list(_WORD.finditer(question)), []
    for at, word in enumerate(words):
        if word[1].casefold() in speakers:
            opens_sentence = at == 0 or not set(question[words[at - 1].end() : word.start()]).isdisjoint(".!?\n")
            before = "" if opens_sentence else words[at - 1][1].casefold()
            after = words[at + 1][1].casefold() if at + 1 < len(words) else ""
            if _is_a_name(word, before, after):
                found.append(word)
    return found


def put_to_the_speaker(question: str, speakers: set[str]) -> str:
    """Asked "Where is Ada's boat?", the model finds turns that name Ada, though her own never do. So say "your"."""
    pieces, end = [], 0
    for mention in mentions(question, speakers):
        pieces += [question[end : mention.start()], "your" if mention[2] else "you"]
        end = mention.end()
    return "".join([*pieces, question[end:]])


def _is_a_name(word: re.Match[str], before: str, after: str) -> bool:
    """Tells Will from "will". `before` is empty at a sentence's start, where a capital says nothing."""
    name, is_capitalized = word[1].casefold(), word[1][0].isupper()
    if name in _MONTHS and (before in _BEFORE_A_MONTH or before[:1].isdigit() or after[:1].isdigit()):
        return False
    if before in _DETERMINERS and not (is_capitalized and before == "that"):
        return False
    if word[2]:
        return True
    if name not in _ORDINARY_WORDS:
        return not word[1].islower() or not before or before in _BEFORE_A_NAME
    if before:
        return word[1].istitle()
    is_before_a_verb = after in _AFTER_A_NAME or after in ("is", "was", "has") or after.endswith("ed")
    return is_capitalized and (is_before_a_verb or not after)
