"""Files that a command line names, such as an archive or a backup. One may lie in a repository, behind its links."""

import os
from pathlib import Path

from ..pipeline.workspace import Files, StateFolder, top_folder
from ..workers import last_launch


def named_file(typed: Path | str) -> Path:
    """The absolute path of a file to read or write. Raises RefusedFileError if a repository's link leads it out."""
    path = Path(os.path.abspath(os.path.expanduser(typed)))
    folders = {Path(os.path.realpath(each)) for each in path.parents}
    roots = {top_folder(each) for each in folders} | {each for each in folders if last_launch(StateFolder.of(each))}
    Files(*filter(None, roots)).real_path(path)
    return path
