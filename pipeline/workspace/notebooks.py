"""A notebook as the text of its cells, without outputs."""

import json
import re

CELL_MARK = re.compile(r"# %% (cell \d+) \(\w+\)")
_SOURCE_KEY = re.compile(r'^\s*"source"\s*:')


def cells_as_text(text: str) -> str:
    """Cells keep the line numbers that they have in the file, as Jupyter saves it. Other lines are blank.

    What is not a notebook comes back as it is.
    """
    key_lines = (number for number, line in enumerate(text.split("\n")) if _SOURCE_KEY.match(line))
    lines: list[str] = []
    try:
        for number, cell in enumerate(json.loads(text)["cells"], 1):
            lines += [""] * (next(key_lines, 0) - len(lines))
            source = "".join(cell["source"]).replace("\r", "").removesuffix("\n")
            lines += [f"# %% cell {number} ({cell['cell_type']})", *source.split("\n")]
    except (ValueError, KeyError, TypeError, RecursionError):
        return text
    return "\n".join(lines).encode(errors="replace").decode() + "\n"
