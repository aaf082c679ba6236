"""What differs between Linux, macOS and Windows. No other module asks which of them it is on.

Each name says what differs, so that its callers read the same everywhere. Every hook loads this module, so it imports
only `os` and `sys` at the top.
"""

import os
import sys

_WINDOWS = sys.platform == "win32"
_MACOS = sys.platform == "darwin"
_LINUX = sys.platform == "linux"


# The user's folders.


def cache_home() -> str:
    """The folder for the user's caches. Windows has none apart from the data's, so there it is a subfolder."""
    if _WINDOWS:
        return os.path.join(_local_app_data(), "Cache")
    return _xdg_folder("XDG_CACHE_HOME", "~/Library/Caches" if _MACOS else "~/.cache")


def data_home() -> str:
    """The folder for the user's data, as platformdirs gives it. For hooks, which cannot wait for that library."""
    if _WINDOWS:
        return _local_app_data()
    return _xdg_folder("XDG_DATA_HOME", "~/Library/Application Support" if _MACOS else "~/.local/share")


def _local_app_data() -> str:
    return os.environ.get("LOCALAPPDATA") or os.path.expanduser(r"~\AppData\Local")


def _xdg_folder(variable: str, default: str) -> str:
    chosen = os.environ.get(variable, "").strip()
    return chosen if os.path.isabs(chosen) else os.path.expanduser(default)


# Files.

# Windows neither renames, replaces nor deletes a file while a process has it open.
CAN_MOVE_OPEN_FILES = not _WINDOWS
# Whether two names that differ in case, or in Unicode's normal form, are usually two files.
HAS_EXACT_FILE_NAMES = not (_WINDOWS or _MACOS)
# With these, opening follows no link, waits for no pipe and takes no terminal.
SAFE_OPEN_FLAGS = 0 if sys.platform == "win32" else os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY
SQLITE_VFS_WITHOUT_LOCKS = "win32-none" if _WINDOWS else "unix-none"

# For Linux's statx(2).
_AT_FDCWD = -100
_STATX_BTIME = 0x800
_BTIME_OFFSET = 80


def birth_time(path: os.PathLike[str]) -> float | None:
    """When a file was made. None where the file system does not say."""
    if not _LINUX:
        status = os.stat(path)
        return getattr(status, "st_birthtime", status.st_ctime if _WINDOWS else None)
    import ctypes
    import struct

    # Python's own stat leaves it out on Linux.
    statx = getattr(ctypes.CDLL(None), "statx", None)
    result = ctypes.create_string_buffer(256)
    if statx is None or statx(_AT_FDCWD, os.fsencode(path), 0, _STATX_BTIME, result):
        return None
    (filled,) = struct.unpack_from("I", result)
    seconds, nanoseconds = struct.unpack_from("qI", result, _BTIME_OFFSET)
    return seconds + nanoseconds / 1e9 if filled & _STATX_BTIME else None


def open_file_limit() -> int | None:
    """How many files this process may have open. None if there is no limit."""
    if sys.platform == "win32":
        return None
    import resource

    allowed, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return None if allowed == resource.RLIM_INFINITY else allowed


# File events.

# inotify takes a watch for every folder, so ignored ones are best left out. Elsewhere one watch covers a whole tree.
# There a flat watch does harm: macOS drops its folders' events, and Windows cannot rename a folder above a watched one.
WATCHES_EACH_FOLDER = not (_WINDOWS or _MACOS)
# How long watchdog's emitter waits. On Windows it gathers events for that long; elsewhere the first event wakes it.
EMITTER_TIMEOUT_SECONDS = 0.05 if _WINDOWS else 3600
# watchdog's emitter for macOS says nothing when the system has dropped events.
REPORTS_LOST_EVENTS = not _MACOS


# Processes.

# Only Linux tells a process that sleeps from one that waits its turn.
REPORTS_SLEEPING_PROCESSES = _LINUX

_PR_SET_PDEATHSIG = 1
_FAULT_SIGNALS = ("SIGSEGV", "SIGBUS", "SIGABRT", "SIGILL", "SIGFPE", "SIGTRAP", "SIGPROF")
_WINDOWS_FAULTS = range(0xC0000000, 0xC0010000)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def is_surely_dead(pid: int) -> bool:
    """Whether no process of ours has this id, where asking costs nothing. On Windows the same call would kill it."""
    if _WINDOWS:
        return False
    try:
        os.kill(pid, 0)
    except OSError:
        return True
    return False


def detached_creation_flags() -> int:
    """Popen's `creationflags` for a process that outlives its terminal. Elsewhere `start_new_session` does that."""
    if sys.platform != "win32":
        return 0
    import subprocess

    return subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP


def lower_priority() -> None:
    """Let this process give way to the user's own."""
    import psutil

    process = psutil.Process()
    process.nice(psutil.BELOW_NORMAL_PRIORITY_CLASS if sys.platform == "win32" else max(10, process.nice()))


def request_parent_death_signal() -> bool:
    """Ask the kernel to kill this process when its parent ends. Only Linux can."""
    if sys.platform != "linux":
        return False
    import ctypes
    import signal

    return ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL)) == 0


def limit_cpu_time(seconds: int) -> None:
    """End this process as by a fault, once it has used this much more CPU time. 0 lifts the limit."""
    if sys.platform != "win32":
        import signal

        signal.setitimer(signal.ITIMER_PROF, seconds)  # With no handler, it ends the process.


def is_fault(exit_code: int) -> bool:
    """Whether a process that ended with this code crashed or ran out of CPU time, and was not killed from outside."""
    if _WINDOWS:
        return exit_code in _WINDOWS_FAULTS
    import signal

    return any(exit_code == -getattr(signal, name) for name in _FAULT_SIGNALS)


# Programs and commands.

GIT_PROGRAM = "git.exe" if _WINDOWS else "git"
DEFAULT_TEXT_EDITOR = "notepad" if _WINDOWS else "vi"


def split_command(command: str) -> list[str]:
    """The words of a command that the user wrote. On Windows a backslash is part of a path."""
    import shlex

    if _WINDOWS:
        return [word.strip('"') for word in shlex.split(command, posix=False)]
    return shlex.split(command)


def command_to_install_git() -> str:
    if _WINDOWS:
        return "winget install Git.Git"
    return "xcode-select --install" if _MACOS else "sudo apt-get install git"
