import os
import re
import textwrap


def lay_out(repo, listing):
    """Write the files of a listing in which each begins with a line `--- path`."""
    _, *parts = re.split(r"^--- (\S+)\n", textwrap.dedent(listing), flags=re.MULTILINE)
    for path, text in zip(parts[::2], parts[1::2], strict=True):
        repo.write(path, text.encode())


def edges(local, name, side="callers", **more):
    """The far ends' names; a `?` marks a match by name only."""
    reply = local.call("trace", name=name, **more)
    assert reply["definitions"], reply["formatted"]
    return sorted(edge["other"]["name"] + "?" * (not edge["resolved"]) for edge in reply[side])


def located(local, name, **more):
    reply = local.call("locate", name=name, **more)
    places = [f"{os.path.relpath(each['file_path'], local.root)}:{each['start_line']}" for each in reply["results"]]
    return reply["strategy"], places
