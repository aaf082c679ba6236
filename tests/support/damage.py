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


def notices(asking):
    """What each reply that could read as "none" says."""
    return [
        asking.call("search", query="latecomer", exact=True)["notice"] or "",
        asking.call("search", query="latecomer")["notice"] or "",
        asking.call("fetch", ids=["new.py"])["note"] or "",
        asking.call("map")["map"],
        *(asking.call(operation, name="latecomer")["formatted"] for operation in ("locate", "trace", "impact")),
    ]


def all_say(asking, words):
    return all("The index " in notice and words in notice for notice in notices(asking))
