"""Seeded inputs for parsers. FUZZ_SEED and FUZZ_SCALE make other and longer runs."""

import os
import random
import re
import signal
import traceback

SEED, SCALE = int(os.environ.get("FUZZ_SEED", 0)), int(os.environ.get("FUZZ_SCALE", 1))
ODD_TEXT = [*"\n\r\t\0\f\\\"'[]{}#,: ", "\r\n", "\u2028", "\ufeff", "²", "İ", "😀", "-1", "1e999", "9" * 30, "null"]
ODD_VALUES = [
    None,
    True,
    0,
    -1,
    1.5,
    1e308,
    2**63,
    10**400,
    "",
    " ",
    "\0",
    "²",
    "x" * 600,
    [],
    {},
    [[]],
    [None],
    {"": {}},
]
# A pass that is linear takes milliseconds over this much, and one that is quadratic takes many seconds.
FLOOD_CHARS = 80_000
CPU_SECONDS = 1.5


def mutated_texts(samples, pieces, count):
    """Samples with parts cut, repeated and put in."""
    chance = random.Random(SEED)
    for _ in range(count * SCALE):
        text = chance.choice(samples)
        for _ in range(chance.randint(1, 4)):
            start = chance.randint(0, len(text))
            end = start + chance.choice([0, 0, 1, 3, 20])
            put = chance.choice(["", text[start:end] * 2, chance.choice(pieces), chance.choice(ODD_TEXT)])
            text = text[:start] + put + text[end:]
        yield text


def mutated_values(samples, pieces, count):
    """JSON samples with members dropped, renamed, and replaced by pieces or by values of other types."""
    chance = random.Random(SEED)
    names = [each for each in pieces if isinstance(each, str)]

    def mutated(value):
        if not (value and isinstance(value, dict | list)) or chance.random() < 0.1:
            return chance.choice(chance.choice([pieces, ODD_VALUES, samples]))
        copy = value.copy()
        key, action = chance.choice(list(copy) if isinstance(copy, dict) else range(len(copy))), chance.random()
        if action < 0.7:
            copy[key] = mutated(copy[key])
        elif action < 0.9 and isinstance(copy, dict):
            copy[chance.choice(names)] = copy.pop(key)
        else:
            del copy[key]
        return copy

    for _ in range(count * SCALE):
        value = chance.choice(samples)
        for _ in range(chance.randint(1, 3)):
            value = mutated(value)
        yield value


def flood(before, unit, after=""):
    return before + unit * (FLOOD_CHARS // len(unit)) + after


class _TooSlow(BaseException):
    """Nothing under test may catch it."""


def _interrupt(*_):
    raise _TooSlow


def survives(parse, inputs, allowed=()):
    """Fails with the first input for each place that raises what is not allowed, or runs too long."""
    faults, accepted = {}, 0
    former = signal.signal(signal.SIGVTALRM, _interrupt)
    try:
        for each in inputs:
            signal.setitimer(signal.ITIMER_VIRTUAL, CPU_SECONDS)
            try:
                parse(each)
                accepted += 1
            except allowed:
                pass
            except (Exception, _TooSlow) as error:
                frames = traceback.extract_tb(error.__traceback__)
                ours = [one for one in frames if not re.search(r"/lib/python|fuzzing\.py", one.filename)][-1]
                faults.setdefault(
                    f"{ours.filename}:{ours.lineno} {type(error).__name__}", f"{error!a:.200} {each!a:.300}"
                )
            finally:
                signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    finally:
        signal.signal(signal.SIGVTALRM, former)
    assert not faults, "\n".join(f"{place}: {cause}" for place, cause in faults.items())
    assert accepted, "every input was refused, so little was tested"
