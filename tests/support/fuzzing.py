"""Fuzzing a parser with Hypothesis, by mutating valid samples.

Runs are derandomized. Set FUZZ_SEED to explore other inputs, and FUZZ_SCALE to multiply their number.
"""

import os
import signal
import tempfile
from contextlib import contextmanager

import hypothesis
import pytest
from hypothesis import configuration, strategies as st
from hypothesis.internal.conjecture import providers

# Hypothesis caches some tables even with its database off, by default in the working folder.
_HOME = tempfile.TemporaryDirectory(prefix="vectr-hypothesis-")
configuration.set_hypothesis_home_dir(_HOME.name)
# It also mixes in constants from every local module that is loaded. That takes seconds, and makes the inputs depend on
# which tests ran before. There is no setting for it.
providers.is_local_module_file = lambda path: False

# A pass that is linear takes milliseconds over this much, and one that is quadratic takes many seconds.
_FLOOD_CHARS = 80_000
_MAX_CPU_SECONDS = 1.5
_ODD_TEXT = [*"\n\r\t\0\f\\\"'[]{}#,: ", "\r\n", "\u2028", "\ufeff", "²", "İ", "😀", "-1", "1e999", "9" * 30, "null"]
_ODD_NUMBERS = [0, -1, 1.5, 1e308, 2**63, 10**400]
_ODD_VALUES = [None, True, *_ODD_NUMBERS, "", " ", "\0", "²", "x" * 600, [], {}, [[]], [None], {"": {}}]

# Runs a test twice: briefly by default, and at length under `full`. Multiply each number of examples by `scale`.
quick_and_long = pytest.mark.parametrize(
    "scale", [pytest.param(1, id="quick"), pytest.param(25, id="long", marks=pytest.mark.full)]
)


@st.composite
def mutated_texts(draw, samples, pieces):
    """One of the samples, with stretches cut, doubled, or replaced by a piece or by odd text."""
    text = draw(st.sampled_from(samples))
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(text)))
        end = start + draw(st.sampled_from([0, 1, 3, 20]))
        replacements = st.sampled_from(pieces) | st.sampled_from(_ODD_TEXT) | st.sampled_from(["", text[start:end] * 2])
        text = text[:start] + draw(replacements) + text[end:]
    return text


@st.composite
def mutated_values(draw, samples, pieces):
    """One of the JSON samples, with members dropped, renamed, or replaced by a piece or by a value of another type."""
    replacements = st.sampled_from(pieces) | st.sampled_from(_ODD_VALUES) | st.sampled_from(samples)
    names = st.sampled_from([piece for piece in pieces if isinstance(piece, str)])

    def mutate(value):
        if not (value and isinstance(value, dict | list)):
            return draw(replacements)
        action = draw(st.sampled_from(["descend"] * 6 + ["rename", "rename", "drop", "replace"]))
        if action == "replace":
            return draw(replacements)
        changed = value.copy()
        key = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
        if action == "descend":
            changed[key] = mutate(value[key])
        elif action == "rename" and isinstance(value, dict):
            changed[draw(names)] = changed.pop(key)
        else:
            del changed[key]
        return changed

    value = draw(st.sampled_from(samples))
    for _ in range(draw(st.integers(1, 3))):
        value = mutate(value)
    return value


def flood(before, unit, after=""):
    """A long text that repeats one unit, to show up a parser that takes quadratic time."""
    return before + unit * (_FLOOD_CHARS // len(unit)) + after


def fuzz(parse, strategy, examples, allowed=()):
    """Fail with a minimal input on which `parse` raises what is not `allowed`, or runs too long."""
    outcomes = []
    seed = os.environ.get("FUZZ_SEED")

    @hypothesis.settings(
        max_examples=examples * int(os.environ.get("FUZZ_SCALE", 1)),
        derandomize=seed is None,
        database=None,
        # Wall time means little on a busy machine. `_accepts` limits CPU time instead.
        deadline=None,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(strategy)
    def check(given):
        outcomes.append(_accepts(parse, given, allowed))

    if seed is not None:
        check = hypothesis.seed(int(seed))(check)
    check()
    assert any(outcomes), "every input was refused, so little was tested"


def survives(parse, inputs, allowed=()):
    """As `fuzz`, for fixed inputs such as floods."""
    for given in inputs:
        try:
            _accepts(parse, given, allowed)
        except Exception as error:
            error.add_note(f"The input was {given!a:.300}")
            raise


def _accepts(parse, given, allowed):
    """Whether `parse` takes the input. False if it refuses it with an allowed error."""
    try:
        with _cpu_time_limit():
            parse(given)
    except allowed:
        return False
    except _TooSlow as error:
        raise AssertionError(f"it took over {_MAX_CPU_SECONDS} s of CPU time") from error
    return True


class _TooSlow(BaseException):
    """Not an Exception, so that nothing under test catches it."""


@contextmanager
def _cpu_time_limit():
    def interrupt(*_):
        raise _TooSlow

    former_handler = signal.signal(signal.SIGVTALRM, interrupt)
    signal.setitimer(signal.ITIMER_VIRTUAL, _MAX_CPU_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, former_handler)
