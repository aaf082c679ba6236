"""Windows Python under Wine, with Vectr installed in a virtual environment as a user has it.

The set-up is kept between runs, in `WINE_TEST_FOLDER` or else the user's cache. To make it without running a test:
`PYTHONPATH=tests python -m support.wine`.
"""

import contextlib
import hashlib
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

import platformdirs
from filelock import FileLock

from .processes import USERS_ENVIRONMENT

ROOT = Path(__file__).parents[2]
LAYERS = ["pipeline", "memory", "workers", "api", "cli"]
FOLDER = Path(os.environ.get("WINE_TEST_FOLDER") or platformdirs.user_cache_path("vectr-tests") / "wine")
PYTHON_VERSION = "3.12"


def why_unavailable():
    """Why Windows Python cannot be run here. None if it can."""
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        return "Wine is run only on x86-64 Linux."
    missing = [program for program in ("wine", "wineserver", "micromamba", "ld") if not shutil.which(program)]
    return f"It needs {' and '.join(missing)} on the PATH." if missing else None


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


class Wine:
    def __init__(self, folder=FOLDER):
        self.prefix = folder / "prefix"
        self.base = folder / "python"
        self.venv = folder / "venv"
        self.python = self.venv / "Scripts" / "python.exe"
        self.vectr = self.venv / "Scripts" / "vectr.exe"
        self.packages = self.venv / "Lib" / "site-packages"
        self._folder = folder

    @contextlib.contextmanager
    def running(self):
        """Set up what is missing, and install this checkout. Every Windows process is ended afterwards."""
        self._folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self._folder / "lock"):
            try:
                self._set_up()
                self._start_server()
                self._copy_source()
                yield self
            finally:
                self._stop_server()

    def environment(self, variables):
        # Without its compiled files, Python under Wine takes many seconds to start.
        variables = {name: value for name, value in variables.items() if name != "PYTHONDONTWRITEBYTECODE"}
        return variables | {
            "WINEPREFIX": str(self.prefix),
            "WINEDEBUG": "-all",
            # Wine's C runtime lacks functions that numpy calls. The rest would ask questions in a window.
            "WINEDLLOVERRIDES": "ucrtbase=n,b;mscoree,mshtml,winedbg.exe=",
            "WINEPATH": ";".join(map(windows_path, [self.base, self.base / "Library" / "bin"])),
            "LC_ALL": "C.UTF-8",
        }

    def run(self, *command, cwd=None, env=None, input=b"", timeout=1800):
        """Run a Windows program. Its output is decoded as UTF-8, with plain line ends."""
        done = subprocess.run(
            ["wine", *map(str, command)],
            cwd=cwd,
            env=self.environment(dict(os.environ) if env is None else env),
            input=input,  # Wine gives Python no standard stream but a pipe.
            capture_output=True,
            timeout=timeout,
        )
        stdout, stderr = (data.decode(errors="replace").replace("\r\n", "\n") for data in (done.stdout, done.stderr))
        return subprocess.CompletedProcess(command, done.returncode, stdout, stderr)

    def _start_server(self):
        """Start Wine's own processes, which would otherwise hold the first command's pipes open."""
        self.prefix.mkdir(exist_ok=True)
        quiet = {"env": self.environment(USERS_ENVIRONMENT), "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        subprocess.run(["wineserver", "--persistent"], **quiet)
        subprocess.run(["wine", "wineboot"], check=True, **quiet)

    def _stop_server(self):
        """End the processes of our prefix, and of no other."""
        for flag in ("--kill", "--wait"):
            subprocess.run(["wineserver", flag], env=self.environment(USERS_ENVIRONMENT), capture_output=True)

    def _set_up(self):
        """Do each step that has not been done with its present inputs."""
        project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
        wine_version = subprocess.run(["wine", "--version"], capture_output=True, text=True).stdout
        inputs = ""
        for step, its_inputs in [
            (self._install_python, PYTHON_VERSION),
            (self._make_prefix, wine_version),
            (self._install_vectr, [project[key] for key in ("version", "dependencies", "scripts")]),
        ]:
            inputs += str(its_inputs)
            done = self._folder / f"{step.__name__.lstrip('_')}.done"
            digest = hashlib.sha256(inputs.encode()).hexdigest()
            if not done.exists() or done.read_text() != digest:
                done.unlink(missing_ok=True)
                step()
                done.write_text(digest)

    def _install_python(self):
        shutil.rmtree(self.base, ignore_errors=True)
        packages = ["--override-channels", "-c", "conda-forge", f"python={PYTHON_VERSION}"]
        _check_call("micromamba", "create", "-qy", "--always-copy", "-p", self.base, "--platform", "win-64", *packages)
        (self.base / "DLLs" / "_wmi.pyd").unlink()  # `platform` would call it, and Wine has no WMI.

    def _make_prefix(self):
        self._stop_server()
        shutil.rmtree(self.prefix, ignore_errors=True)
        self._start_server()
        self._check_run("winecfg", "-v", "win10")
        # Rust's standard library takes its random numbers from a DLL that came only with Wine 9.
        library = self.prefix / "drive_c/windows/system32/bcryptprimitives.dll"
        if not library.exists():
            exports = self._folder / "bcryptprimitives.def"
            exports.write_text("LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n")
            _check_call("ld", "-m", "i386pep", "--shared", "--entry", "0", "-o", library, exports)

    def _install_vectr(self):
        """Install from wheels alone, as on a machine with no compiler."""
        shutil.rmtree(self.venv, ignore_errors=True)
        self._start_server()
        self._check_run(self.base / "python.exe", "-m", "venv", windows_path(self.venv))
        uv = [sys.executable, "-m", "uv", "-q"]
        target = ["--python-platform", "x86_64-pc-windows-msvc", "--python-version", PYTHON_VERSION]
        requirements = ["--only-binary", ":all:", "-r", ROOT / "pyproject.toml", "pytest"]
        _check_call(*uv, "pip", "install", "--link-mode", "copy", "--target", self.packages, *target, *requirements)
        # Windows's own pip makes vectr.exe.
        with tempfile.TemporaryDirectory() as scratch:
            _check_call(*uv, "build", "--wheel", "--out-dir", scratch, ROOT)
            wheel = windows_path(next(Path(scratch).glob("*.whl")))
            self._check_run(self.python, "-m", "pip", "install", "--no-index", "--no-deps", "--no-compile", wheel)

    def _copy_source(self):
        shutil.rmtree(self.packages / "vectr")
        for layer in LAYERS:
            shutil.copytree(ROOT / layer, self.packages / "vectr" / layer, ignore=shutil.ignore_patterns("__pycache__"))
        self._check_run(self.python, "-m", "compileall", "-q", windows_path(self.packages / "vectr"))

    def _check_run(self, *command):
        done = self.run(*command, env=USERS_ENVIRONMENT)
        assert done.returncode == 0, done


def _check_call(*command):
    subprocess.run(list(map(str, command)), env=USERS_ENVIRONMENT, check=True)


if __name__ == "__main__":
    if reason := why_unavailable():
        sys.exit(reason)
    with Wine().running() as wine:
        print(wine.run(wine.vectr, "--version").stdout, end="")
