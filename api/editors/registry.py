"""Every editor that this package declares, and which of them a hook was run by."""

import pkgutil
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

from .declaration import Dialect, Editor

_OTHER_MODULES = ("__main__", "declaration", "registry", "styles")


def _discover() -> dict[str, Editor]:
    names = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])]
    editors = [import_module(f".{name}", __package__).EDITOR for name in names if name not in _OTHER_MODULES]
    return {editor.name: editor for editor in editors}


# Both are keyed by the editor's name, in alphabetical order.
EDITORS = _discover()
DIALECTS = {
    name: dialect
    for name, editor in EDITORS.items()
    if (dialect := editor.hooks.dialect if editor.hooks else editor.borrowed_hooks_dialect)
}
_DEFAULT = next(name for name, editor in EDITORS.items() if editor.is_default)


def find_dialect(named: str, payload: Mapping[str, Any]) -> Dialect:
    """The dialect of the editor that ran a hook.

    `named` is the editor that the command names. It counts unless the payload is that of an editor which also runs
    the named one's hooks. Commands from earlier releases name none, and then the payload alone decides.
    """
    recognized = [dialect for dialect in DIALECTS.values() if dialect.recognizes(payload)]
    owner = named if named in DIALECTS else _DEFAULT
    for dialect in recognized:
        if owner in dialect.runs_hooks_of:
            return dialect
    if recognized and named not in DIALECTS:
        return recognized[0]
    return DIALECTS[owner]
