from .commands import (
    ShellCommand as ShellCommand,
    absolute_path as absolute_path,
    patched_paths as patched_paths,
    read_command as read_command,
)
from .exposure import (
    Exposure as Exposure,
    exposure_of as exposure_of,
    is_secret_file as is_secret_file,
    without_file_content as without_file_content,
    without_secret_files as without_secret_files,
)
