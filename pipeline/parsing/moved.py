"""TEMPORARY: the former names of what is now in pipeline/languages."""

from ..languages import Language, all_languages, language_named, language_of
from .isolation import parse_in_subprocess as parse_apart

LANGUAGES = all_languages()
HEADING_READERS = {each.name for each in LANGUAGES if each.headings}

__all__ = ["HEADING_READERS", "LANGUAGES", "Language", "language_named", "language_of", "parse_apart"]
