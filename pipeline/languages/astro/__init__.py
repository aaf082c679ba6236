"""Astro's single-file components."""

from ..javascript.components import component_language
from ..javascript.markup import MarkupSyntax
from ..tsx import LANGUAGE as TSX

LANGUAGE = component_language(TSX, "astro", MarkupSyntax(has_front_matter=True))
