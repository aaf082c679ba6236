"""What Vue, Svelte and Astro share: their scripts are TypeScript or a part of it, and each file is a component."""

import re
from dataclasses import replace
from functools import lru_cache

from ..language import Component, Language
from ..registry import module_name
from .markup import Markup, MarkupSyntax

# One file is asked about several times in a row.
_markup = lru_cache(maxsize=1)(Markup)


def component_language(script: Language, name: str, syntax: MarkupSyntax, *queries: str) -> Language:
    """The declaration for components with this suffix. Its own queries go before those of the script's language."""

    def component(path: str, source: bytes) -> Component:
        markup = _markup(source, syntax)
        tags = {tag.decode(): (_pascal_case(tag.decode()), at) for tag, at in markup.respelled_tags.items()}
        for name, at in markup.directive_names.items():
            tags[name.decode()] = "v" + _pascal_case(name.decode().removeprefix("v-")), at
        return Component(_pascal_case(module_name(path.replace("...", ""))) or "Index", *markup.template(), tags=tags)

    return replace(
        script,
        name=name,
        suffixes=(name,),
        other_names=(),
        import_suffixes=(name,),
        queries=(*queries, *script.queries, "javascript/components.scm"),
        parsed_text=lambda source: _markup(source, syntax).script(),
        text_spans=lambda source: _markup(source, syntax).text_spans(),
        component=component,
    )


def _pascal_case(name: str) -> str:
    return "".join(word[0].upper() + word[1:] for word in re.findall(r"[^\W_]+", name))
