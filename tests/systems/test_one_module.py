"""What differs by system lives in pipeline/system.py, and nowhere else."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
LAYERS = ["pipeline", "memory", "workers", "api", "cli"]
# Names that tell which system this is, and modules that only some systems have.
TELLING = re.compile(
    r"sys\.(platform|getwindowsversion)|os\.(name|uname)|sysconfig\.get_platform|system\._\w+"
    r"|platform\.(system|platform|uname|mac_ver|win32_ver)|psutil\.(WINDOWS|LINUX|MACOS|OSX|POSIX|BSD)"
    r"|(fcntl|grp|msvcrt|pwd|resource|termios|winreg|_winapi)"
)
PROBED_MODULES = {"os", "signal", "socket", "subprocess", "sys", "ctypes"}


def system_tests(source):
    """The places in the source that ask which system it runs on."""
    names = []
    probes = []
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Attribute(value=ast.Name(id=module), attr=name):
                names.append(f"{module}.{name}")
            case ast.Import():
                names += [alias.name for alias in node.names]
            case ast.ImportFrom(module=str(module)):
                names += [f"{module.rpartition('.')[2]}.{alias.name}" for alias in node.names]
                names += [] if node.level else [module]
            case ast.Call(func=ast.Name(id="hasattr" | "getattr"), args=[ast.Name(id=module), *_]):
                probes += [ast.unparse(node)] if module in PROBED_MODULES else []
    return [name for name in names if TELLING.fullmatch(name)] + probes


def test_no_other_source_asks_which_system_it_is_on():
    files = [file for layer in LAYERS for file in (ROOT / layer).rglob("*.py")]
    found = {file.relative_to(ROOT).as_posix(): system_tests(file.read_bytes()) for file in files}
    assert found.pop("pipeline/system.py")
    assert {file: tests for file, tests in found.items() if tests} == {}, "give the difference a name in system.py"


@pytest.mark.parametrize(
    "source",
    [
        "sys.platform == 'win32'",
        "from os import name",
        "platform.system()",
        "psutil.MACOS",
        "hasattr(signal, 'setitimer')",
        "import fcntl",
        "from resource import getrlimit",
        "from ..pipeline.system import _WINDOWS",
    ],
)
def test_each_way_of_asking_is_noticed(source):
    assert system_tests(source)
