"""TEMPORARY: former names."""

from ..languages import all_languages, language_named

LANGUAGES = all_languages()

__all__ = ["LANGUAGES", "language_named"]
