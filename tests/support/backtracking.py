"""Looks for input on which a regular expression takes more than linear time."""

import itertools
import re
import signal
import string
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from re import _compiler, _constants as op, _parser
from typing import NamedTuple

_GROWTH = 8
# Linear time grows 8 times with the input, and quadratic time 64 times.
_WORST_RATIO = 24
# Rounds that narrow down the suspects: the input's size, how often each is run, and how many are kept.
_QUICK_ROUNDS = (320, 1, 4), (1600, 1, 1)
_THOROUGH_ROUNDS = (1200, 1, 24), (3600, 2, 8)
# A large pattern suggests hundreds of thousands of inputs. A search tries this many, evenly spread.
_QUICK_INPUTS = 100
_THOROUGH_INPUTS = 5_000
_CONFIRMING_SIZE = 32_000
# Only ends a match that would never end. A linear one takes a small fraction of this.
_GIVE_UP_CPU_SECONDS = 0.5
# They make most patterns fail after the repeated part, which is when an engine backtracks.
_ENDINGS = ("\0z", "\0z\n\0")
_USUAL_CHARACTERS = "a \nA0._-/"
_ALL_CHARACTERS = _USUAL_CHARACTERS + string.printable + "é中"
_REPEATS = (op.MAX_REPEAT, op.MIN_REPEAT, op.POSSESSIVE_REPEAT)


class Input(NamedTuple):
    start: str
    repeated: str
    ending: str

    def of_size(self, size: int) -> str:
        return self.start + self.repeated * (size // len(self.repeated)) + self.ending

    def __str__(self) -> str:
        return f"{self.start!r} + {self.repeated!r} * n + {self.ending!r}"


class _Part(NamedTuple):
    """What one element of a pattern matches."""

    text: str
    # For a repeated character class, its other members that the pattern might confuse with something else.
    others: str = ""
    is_repeated: bool = False


class _GaveUpError(Exception):
    pass


def slow_input(pattern: re.Pattern, method: str, thorough: bool = False) -> Input | None:
    """An input whose cost grows faster than its length, if one is found."""
    call = getattr(pattern, method)
    is_binary = isinstance(pattern.pattern, bytes)

    def seconds(each: Input, size: int, clock: Callable[[], float], runs: int) -> float:
        text = each.of_size(size).encode() if is_binary else each.of_size(size)
        best = float("inf")
        for _ in range(runs):
            signal.setitimer(signal.ITIMER_VIRTUAL, _GIVE_UP_CPU_SECONDS)
            began = clock()
            call(text)
            best = min(best, clock() - began)
        return best

    def excess(each: Input, size: int, runs: int) -> float:
        small = seconds(each, size // _GROWTH, time.perf_counter, runs)
        return seconds(each, size, time.perf_counter, runs) - 1.5 * _GROWTH * small

    def is_superlinear(each: Input) -> bool:
        small = seconds(each, _CONFIRMING_SIZE // _GROWTH, time.thread_time, runs=2)
        return seconds(each, _CONFIRMING_SIZE, time.thread_time, runs=1) > _WORST_RATIO * small

    suspects = list(dict.fromkeys(_inputs(pattern, thorough)))
    most = _THOROUGH_INPUTS if thorough else _QUICK_INPUTS
    if len(suspects) > most:
        suspects = [suspects[number * len(suspects) // most] for number in range(most)]
    with _interruptible():
        try:
            # Cheap timings only choose the suspects. The verdict is in CPU time, and noise would not repeat.
            for size, runs, kept in _THOROUGH_ROUNDS if thorough else _QUICK_ROUNDS:
                excesses = {}
                for each in suspects:
                    excesses[each] = excess(each, size, runs)
                    if excesses[each] > 0.002 and all(is_superlinear(each) for _ in range(3)):
                        return each
                suspects = [
                    each for each in sorted(excesses, key=excesses.get, reverse=True)[:kept] if excesses[each] > 0
                ]
            for each in suspects:
                if all(is_superlinear(each) for _ in range(4)):
                    return each
        except _GaveUpError:
            return each
    return None


@contextmanager
def _interruptible() -> Iterator[None]:
    def give_up(*_):
        raise _GaveUpError

    before = signal.signal(signal.SIGVTALRM, give_up)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def _inputs(pattern: re.Pattern, thorough: bool) -> Iterator[Input]:
    """Texts that begin as a match does, and then repeat some stretch of it."""
    text = pattern.pattern.decode("latin-1") if isinstance(pattern.pattern, bytes) else pattern.pattern
    tree = _parser.parse(text, pattern.flags & ~re.UNICODE)
    punctuation = [each for each in dict.fromkeys(_literals(tree)) if not each.isalnum()]
    alphabet = "".join(dict.fromkeys([*_USUAL_CHARACTERS, *punctuation]))
    for parts in _Sampler(tree, alphabet).samples(tree):
        if not any(part.is_repeated for part in parts):
            continue
        # Only a character that it names stops a class such as `[^;]`.
        stoppers = [
            each for each in punctuation if any("a" in part.others and each not in part.others for part in parts)
        ]
        endings = list(_ENDINGS)
        if thorough:
            endings += [f"{each}\0z" for each in stoppers]
            endings.append("")
        for start, repeated in _stretches(parts, thorough):
            if repeated:
                yield from (Input(start, repeated, ending) for ending in endings)


def _stretches(parts: list[_Part], thorough: bool) -> Iterator[tuple[str, str]]:
    """Pairs of a start and a text to repeat after it."""
    texts = [part.text for part in parts]
    for index, part in enumerate(parts):
        before = "".join(texts[:index])
        yield "", before + part.text
        if thorough:
            yield from (("", before + part.text + separator) for separator in " \n\0")
        if not part.is_repeated:
            continue
        for end in range(index + 1, min(len(parts), index + (8 if thorough else 3)) + 1):
            yield before, "".join(texts[index:end])
            yield before, "".join(texts[index + 1 : end])
        for other in part.others:
            yield before, other
            if thorough:
                yield "", before + other
                yield "\0" + before, other
        pairs = list(itertools.product("a", part.others[1:4]))
        if thorough:
            pairs += itertools.permutations(part.others, 2)
        yield from ((before, first + second) for first, second in pairs)


def _literals(tree) -> Iterator[str]:
    if isinstance(tree, tuple) and len(tree) == 2 and (tree[0] is op.LITERAL or tree[0] is op.NOT_LITERAL):
        yield chr(tree[1])
    elif isinstance(tree, tuple | list | _parser.SubPattern):
        for each in tree:
            yield from _literals(each)


class _Sampler:
    """Makes texts that match a parsed pattern, or nearly. Together they take every branch."""

    def __init__(self, tree: _parser.SubPattern, alphabet: str) -> None:
        self._state = tree.state
        self._alphabet = alphabet

    def samples(self, sequence) -> list[list[_Part]]:
        choices = [self._choices(*element) for element in sequence]
        usual = [each[0] for each in choices]
        varied = [[*usual[:at], other, *usual[at + 1 :]] for at, each in enumerate(choices) for other in each[1:]]
        return [_joined(list(itertools.chain.from_iterable(sample))) for sample in [usual, *varied]]

    def _choices(self, kind, value) -> list[list[_Part]]:
        if kind is op.LITERAL:
            return [[_Part(chr(value))]]
        if kind in (op.IN, op.ANY, op.NOT_LITERAL):
            members = self._members(kind, value)
            return [[_Part(members[:1], members)]]
        if kind is op.BRANCH:
            return [sample for branch in value[1] for sample in self.samples(branch)]
        if kind is op.SUBPATTERN:
            return self.samples(value[3])
        if kind is op.ATOMIC_GROUP:
            return self.samples(value)
        if kind in (op.ASSERT, op.ASSERT_NOT) and value[0] > 0:
            return [[], *self.samples(value[1])]
        if kind in _REPEATS:
            return self._repeated(*value)
        return [[]]

    def _repeated(self, least: int, most: int, body) -> list[list[_Part]]:
        samples = self.samples(body)
        if most > 1:
            # Each repeats as a whole, and what repeats inside it does so too.
            wholes = [
                _Part("".join(part.text for part in parts) * max(least, 1), parts[0].others if parts else "", True)
                for parts in samples
            ]
            inner = [parts for parts in samples if any(part.is_repeated for part in parts)]
            samples = [[whole] for whole in wholes] + inner
        return samples if least else [*samples, []]

    def _members(self, kind, value) -> str:
        matcher = _compiler.compile(_parser.SubPattern(self._state, [(kind, value)]))
        members = "".join(filter(matcher.match, self._alphabet))
        return members or "".join(filter(matcher.match, _ALL_CHARACTERS))[:1]


def _joined(parts: list[_Part]) -> list[_Part]:
    """With each run of plain text as one part."""
    joined: list[_Part] = []
    for part in parts:
        if joined and not part.is_repeated and not joined[-1].is_repeated:
            joined[-1] = _Part(joined[-1].text + part.text)
        else:
            joined.append(part)
    return joined
