import pytest


def cut_short(path):
    with open(path, "r+b") as file:
        file.truncate(path.stat().st_size // 2)


def garble(path):
    """In place, as a failing disk does, and sparing both ends."""
    size = path.stat().st_size
    with open(path, "r+b") as file:
        file.seek(size // 4)
        file.write(b"\xa5" * max(1, size // 2))


def remove(path):
    path.unlink()


HARMS = [cut_short, garble, remove]


def matrix(names, quick, left_out=()):
    """Each name with each harm, while running and while stopped. Only the `quick` cases run by default."""
    cases = [(name, harm, when) for name in names for harm in HARMS for when in ("running", "stopped")]
    cases = [case for case in cases if (case[0], case[2]) not in left_out]
    marked = [pytest.param(*case, marks=[] if case in quick else [pytest.mark.full]) for case in cases]
    return pytest.mark.parametrize(("name", "harm", "when"), marked)


def repairs(asking):
    return " ".join(warning for warning in asking.status()["warnings"] if "was damaged" in warning)
