"""What differs between Linux, macOS and Windows. No other module asks which of them it is on.

Each name says what differs, so that its callers read the same everywhere. Every hook loads this module, so it imports
only built-in modules at the top.
"""

import os
import sys
import time

TYPE_CHECKING = False  # `typing` is slow to load.
if TYPE_CHECKING:
    import subprocess
    from collections.abc import Callable, Mapping, Sequence
    from typing import Any, BinaryIO, TypeVar

    from watchdog.observers.api import BaseObserver

    T = TypeVar("T")

_WINDOWS = sys.platform == "win32"
_MACOS = sys.platform == "darwin"
_LINUX = sys.platform == "linux"


# The user's folders.


def cache_home() -> str:
    """The folder for the user's caches."""
    move = cache_move()
    if move is None:
        return _xdg_folder("XDG_CACHE_HOME", "~/Library/Caches" if _MACOS else "~/.cache")
    former, present = move
    # A daemon that was started in the former place must be found until it stops.
    return former if _has_workspaces(former) and not _has_workspaces(present) else present


def cache_move() -> tuple[str, str] | None:
    """The former folder for caches and the present one, if they differ. On Windows the former is also the data's."""
    return (_local_app_data(), os.path.join(_local_app_data(), "Cache")) if _WINDOWS else None


def _has_workspaces(home: str) -> bool:
    return os.path.isdir(os.path.join(home, "vectr-daemon", "workspaces"))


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
# With these, opening follows no link, waits for no pipe and takes no terminal.
SAFE_OPEN_FLAGS = 0 if sys.platform == "win32" else os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY
SQLITE_VFS_WITHOUT_LOCKS = "win32-none" if _WINDOWS else "unix-none"

_BUSY_FILE_SECONDS = 3
# For Linux's statx(2).
_AT_FDCWD = -100
_STATX_BTIME = 0x800
_BTIME_OFFSET = 80


def retry_while_busy(action: "Callable[[], T]") -> "T":
    """Open, replace or delete a file that another process may be using for a moment, which Windows refuses."""
    deadline = 0.0
    while True:
        try:
            return action()
        except PermissionError:
            deadline = deadline or time.monotonic() + _BUSY_FILE_SECONDS
            if CAN_MOVE_OPEN_FILES or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def open_file_identity(status: os.stat_result) -> tuple[int, int]:
    """A value that changes when another file takes the path of one that is open.

    On Windows none can, and the inode of a file that is in use may be given as 0 at one moment and not at the next.
    """
    return (status.st_dev, status.st_ino) if CAN_MOVE_OPEN_FILES else (0, 0)


def real_path(path: str) -> str:
    """As `os.path.realpath`, which asks about each folder in turn. Linux can tell at once that a path has no link."""
    if sys.platform == "linux":
        try:
            descriptor = os.open(path, os.O_PATH)
            try:
                is_real = os.readlink(f"/proc/self/fd/{descriptor}") == path
            finally:
                os.close(descriptor)
        except OSError:
            is_real = False
        if is_real:
            return path
    return os.path.realpath(path)


def comparable_path(path: str) -> str:
    """One form for all spellings of a path. On macOS and Windows, neither case nor Unicode's normal form counts."""
    if not (_WINDOWS or _MACOS):
        return path
    import unicodedata

    return unicodedata.normalize("NFC", path).casefold()


def native_path(path: str) -> str:
    """A path as this system writes it, given one with either slash, or a drive as Cursor or Git Bash writes it."""
    path = path.replace("\\", "/")
    if path[:1] == "/" and path[1:2].isalpha():
        if path[2:4] in (":", ":/"):
            path = path[1:]
        elif _WINDOWS and path[2:3] == "/":
            path = f"{path[1]}:{path[2:]}"
    return path.replace("/", os.sep)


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

# Apple's kFSEventStreamEventFlagMustScanSubDirs.
_FSEVENTS_DROPPED = 0x1
# Where the first event wakes an emitter, it need never wake by itself.
_EMITTER_SECONDS = 3600
# On Windows the emitter gathers events for its whole timeout.
_BATCH_SECONDS = 0.05


def file_observer() -> "BaseObserver":
    """watchdog's observer, set up to report changes at once, to leave out reads, and to say when events are lost."""
    if _MACOS:
        return _fsevents_observer()
    if _WINDOWS:
        from watchdog.observers import winapi
        from watchdog.observers.read_directory_changes import WindowsApiObserver

        changes = winapi.WATCHDOG_FILE_NOTIFY_FLAGS & ~winapi.FILE_NOTIFY_CHANGE_LAST_ACCESS
        return WindowsApiObserver(timeout=_BATCH_SECONDS, notify_filter=changes)
    from watchdog.observers import Observer

    return Observer(timeout=_EMITTER_SECONDS)


def _fsevents_observer() -> "BaseObserver":
    from watchdog.events import EventsLostEvent
    from watchdog.observers.api import BaseObserver
    from watchdog.observers.fsevents import FSEventsEmitter

    class LossReportingEmitter(FSEventsEmitter):
        """watchdog's own says nothing when macOS has dropped events."""

        def events_callback(self, paths: list[bytes], inodes: list[int], flags: list[int], ids: list[int]) -> None:
            if any(each & _FSEVENTS_DROPPED for each in flags):
                self.queue_event(EventsLostEvent(self.watch.path, is_directory=True))
            super().events_callback(paths, inodes, flags, ids)

    return BaseObserver(LossReportingEmitter, timeout=_EMITTER_SECONDS)


# Processes.

# Only Linux tells a process that sleeps from one that waits its turn.
REPORTS_SLEEPING_PROCESSES = _LINUX

# Windows cannot fork, and on macOS the system's libraries do not survive it.
CAN_FORK = _LINUX

_PR_SET_PDEATHSIG = 1
_M_ARENA_MAX = -8
# Where no signal can end a wait, it is cut to this.
_POLL_SECONDS = 0.05
# In /proc/PID/stat, counted from the field after the program's name.
_ARGUMENT_BOUNDS = slice(45, 47)
_FAULT_SIGNALS = ("SIGSEGV", "SIGBUS", "SIGABRT", "SIGILL", "SIGFPE", "SIGTRAP", "SIGPROF")
_WINDOWS_FAULTS = range(0xC0000000, 0xC0010000)
_WINDOWS_ABORT = 3
_WINDOWS_TIMEOUT = 0xC00000B5
# The right to wait for a Windows process.
_SYNCHRONIZE = 0x100000
# The timer that `limit_cpu_time` has set on Windows.
_windows_timer = None


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def is_surely_dead(pid: int) -> bool:
    """Whether no process of ours has this id. For hooks, which cannot wait for psutil."""
    if sys.platform == "win32":  # There signal 0 is Ctrl-C.
        import ctypes

        kernel = ctypes.windll.kernel32
        handle = kernel.OpenProcess(_SYNCHRONIZE, False, pid)
        has_ended = not handle or kernel.WaitForSingleObject(handle, 0) == 0
        kernel.CloseHandle(handle)
        return has_ended
    try:
        os.kill(pid, 0)
    except OSError:
        return True
    return False


def start_python(
    command: "Sequence[str]", env: "Mapping[str, str] | None" = None, **options: "Any"
) -> "subprocess.Popen[bytes]":
    """Like Popen, for a command that begins with `sys.executable`. The result's pid is that of Python itself.

    On Windows a virtual environment's python.exe only launches the real one. It is passed over, as by multiprocessing.
    """
    import subprocess

    real_python = getattr(sys, "_base_executable", sys.executable)
    if _WINDOWS and real_python != sys.executable:
        command = [real_python, *command[1:]]
        env = {**(os.environ if env is None else env), "__PYVENV_LAUNCHER__": sys.executable}
    return subprocess.Popen[bytes](command, env=env, **options)


def take_standard_input() -> "BinaryIO":
    """Standard input as a file of the caller's own, with the null device put in its place.

    On Windows, while anyone waits to read a pipe, loading a library that looks at that pipe hangs, as numpy's does.
    """
    taken = os.fdopen(os.dup(0), "rb")
    with open(os.devnull, "rb") as null:
        os.dup2(null.fileno(), 0)
    return taken


def follow_emptied_log() -> None:
    """Go on writing at the end of the file that is standard error. On Windows a child does not inherit appending."""
    import stat

    if _WINDOWS and stat.S_ISREG(os.fstat(2).st_mode):
        os.lseek(2, 0, os.SEEK_END)  # The position is shared with this process's children.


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


def command_line_room() -> int:
    """The bytes of this process's command line, which `rewrite_command_line` can fill. 0 where it cannot."""
    start, end = _argument_bounds()
    return end - start


def rewrite_command_line(words: bytes) -> None:
    """Change the command line that other programs see. Each word ends in a NUL, and all must fit the room."""
    import ctypes

    start, end = _argument_bounds()
    assert 0 < len(words) <= end - start
    ctypes.memmove(start, words.ljust(end - start, b"\0"), end - start)


def _argument_bounds() -> tuple[int, int]:
    try:
        with open("/proc/self/stat", "rb") as file:
            start, end = map(int, file.read().rpartition(b")")[2].split()[_ARGUMENT_BOUNDS])
    except (OSError, ValueError):
        return 0, 0
    return start, end


def close_inherited_files() -> None:
    """In a fork, close all but the standard streams, as starting a program would."""
    os.closerange(3, max(map(int, os.listdir("/proc/self/fd"))) + 1)


def accept_wakeups() -> None:
    """From now on, keep a `wake` or a child's end for the next `wait_for_wakeup`. Call it before any thread starts."""
    if sys.platform == "linux":
        import signal

        signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGURG, signal.SIGCHLD))


def wait_for_wakeup(seconds: float) -> None:
    """Sleep until this process is woken, or a child ends, or the time is up. It may return sooner."""
    if sys.platform == "linux":
        import signal

        signal.sigtimedwait((signal.SIGURG, signal.SIGCHLD), max(0, seconds))
    else:
        time.sleep(max(0, min(seconds, _POLL_SECONDS)))


def wake(pid: int) -> None:
    """End a process's `wait_for_wakeup`. A program that does not wait for the signal ignores it."""
    if sys.platform == "linux" and pid > 0:
        import contextlib
        import signal

        with contextlib.suppress(OSError, OverflowError):
            os.kill(pid, signal.SIGURG)


def limit_allocator_arenas(count: int) -> None:
    """Keep glibc from giving each thread a heap of its own, whose free memory no other thread can use."""
    _call_glibc("mallopt", _M_ARENA_MAX, count)


def release_free_memory() -> None:
    """Hand memory that has been freed back to the system. glibc keeps most of it unless it is asked."""
    _call_glibc("malloc_trim", 0)


def _call_glibc(name: str, *arguments: int) -> None:
    if _LINUX:
        import ctypes

        if function := getattr(ctypes.CDLL(None), name, None):
            function(*arguments)


def limit_cpu_time(seconds: int) -> None:
    """End this process as by a fault, once it has used this much more CPU time. 0 lifts the limit."""
    if sys.platform == "win32":
        _limit_wall_time(2 * seconds)  # Windows has no timer of CPU time, and the process may have to wait its turn.
    else:
        import signal

        signal.setitimer(signal.ITIMER_PROF, seconds)  # With no handler, it ends the process.


def _limit_wall_time(seconds: int) -> None:
    """Have Windows call ExitProcess from a thread of its own, since a hung parser holds the GIL."""
    assert sys.platform == "win32"
    import ctypes

    global _windows_timer
    kernel = ctypes.windll.kernel32
    if _windows_timer:
        kernel.DeleteTimerQueueTimer(None, _windows_timer, None)
    _windows_timer = ctypes.c_void_p()
    if seconds:
        code = ctypes.c_void_p(_WINDOWS_TIMEOUT)
        kernel.CreateTimerQueueTimer(ctypes.byref(_windows_timer), None, kernel.ExitProcess, code, seconds * 1000, 0, 0)


def is_fault(exit_code: int) -> bool:
    """Whether a process that ended with this code crashed or ran out of CPU time, and was not killed from outside."""
    if _WINDOWS:
        return exit_code in _WINDOWS_FAULTS or exit_code == _WINDOWS_ABORT
    import signal

    return any(exit_code == -getattr(signal, name) for name in _FAULT_SIGNALS)


# Programs and commands.

GIT_PROGRAM = "git.exe" if _WINDOWS else "git"
USES_POWERSHELL = _WINDOWS
DEFAULT_TEXT_EDITOR = "notepad" if _WINDOWS else "vi"
# For `reconfigure`. Windows would write into a pipe in a legacy code page, and turn a file's CRLF into CR CR LF.
OUTPUT_OPTIONS: "dict[str, Any]" = {"encoding": "utf-8", "newline": ""} if _WINDOWS else {}


def command_for_any_shell(words: list[str]) -> str:
    """A line for a shell that is not known. Only the first word, which is the program, may need quotes."""
    import shlex

    program, *arguments = words
    if not _WINDOWS:
        program = shlex.quote(program)
    elif any(character in program for character in " &()'"):  # To PowerShell, a line that begins with a quote is text.
        program = f'cmd /c call "{program}"'
    return " ".join([program, *arguments])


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
