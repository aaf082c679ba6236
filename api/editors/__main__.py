"""Prints pipeline/workspace/editor_files.py, since the pipeline may not import the declarations. Run `make docs`."""

from .registry import EDITORS


def _tuple_source(name: str, paths: list[str]) -> str:
    lines = "".join(f'    "/{path}",\n' for path in sorted({path.lower() for path in paths}))
    return f"{name} = (\n{lines})"


configs = [path for editor in EDITORS.values() for path in editor.config_files]
secrets = [path for editor in EDITORS.values() for path in editor.secret_files]
print('"""The editors\' files that are never indexed, in lower case. Generated from api/editors by `make docs`."""\n')
print(_tuple_source("EDITOR_CONFIGS", configs))
print(_tuple_source("EDITOR_SECRETS", secrets))
