"""TEMPORARY: former names."""

from ..languages import all_languages, language_named
from .isolation import parse_in_subprocess as parse_apart

LANGUAGES = all_languages()

__all__ = ["LANGUAGES", "language_named", "parse_apart"]
