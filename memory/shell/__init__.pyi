from .commands import absolute as absolute, read_command as read_command
from .exposure import (
    Exposure as Exposure,
    exposure_of as exposure_of,
    is_secret_file as is_secret_file,
    without_file_content as without_file_content,
    without_secret_files as without_secret_files,
)
from .patches import patched_paths as patched_paths
from .wrappers import program_of as program_of
