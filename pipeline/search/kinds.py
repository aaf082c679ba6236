"""The kinds of query, which weigh words against vectors differently."""

from enum import StrEnum


class Kind(StrEnum):
    # One identifier, perhaps qualified: `Session`, `http.Client`, `parse_header()`.
    NAME = "name"
    PROSE = "prose"
