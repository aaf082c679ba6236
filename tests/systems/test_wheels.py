"""Every supported system and Python can install Vectr from wheels. The table in docs/install.md says the same."""

import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from support.processes import USERS_ENVIRONMENT

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
PYTHONS = [f"3.{minor}" for minor in range(8, 30) if f"3.{minor}" in SpecifierSet(PROJECT["requires-python"])]
UP_TO_313 = PYTHONS[: PYTHONS.index("3.13") + 1]
# uv's name for the system, the oldest macOS, and the Pythons that work there.
SYSTEMS = {
    "Linux on x86-64": ("x86_64-manylinux_2_28", "", PYTHONS),
    "Linux on ARM": ("aarch64-manylinux_2_28", "", PYTHONS),
    "Windows": ("x86_64-pc-windows-msvc", "", PYTHONS),
    "macOS 14 on Apple silicon": ("aarch64-apple-darwin", "14.0", PYTHONS),
    "macOS 13 on Apple silicon": ("aarch64-apple-darwin", "13.0", UP_TO_313),
    "macOS on Intel": ("x86_64-apple-darwin", "13.0", UP_TO_313),
}


def resolve(system, python):
    """Resolve the dependencies from wheels. Only hnswlib may be compiled, and on Windows not even that."""
    target, macos, _ = SYSTEMS[system]
    needed = [each for each in PROJECT["dependencies"] if "windows" in target or not each.startswith("hnswlib")]
    options = ["--only-binary", ":all:", "--python-platform", target, "--python-version", python]
    return subprocess.run(
        [sys.executable, "-m", "uv", "pip", "compile", "-q", *options, "-"],
        input="\n".join(needed),
        env=USERS_ENVIRONMENT | {"MACOSX_DEPLOYMENT_TARGET": macos or "13.0"},
        capture_output=True,
        text=True,
    )


def test_the_pythons_stop_where_onnxruntime_does():
    assert PYTHONS == ["3.11", "3.12", "3.13", "3.14"]


def test_hnswlib_is_required_except_on_windows_where_it_is_an_extra():
    (required,) = [each for each in map(Requirement, PROJECT["dependencies"]) if each.name == "hnswlib"]
    systems = [name for name in ("linux", "darwin", "win32") if required.marker.evaluate({"sys_platform": name})]
    assert systems == ["linux", "darwin"]
    assert PROJECT["optional-dependencies"]["hnsw"] == [f"hnswlib{required.specifier}"]


@pytest.mark.full
@pytest.mark.parametrize("system", SYSTEMS)
def test_there_are_wheels_for_each_supported_python(system):
    pythons = SYSTEMS[system][2]
    with ThreadPoolExecutor() as pool:
        results = dict(zip(pythons, pool.map(lambda python: resolve(system, python), pythons), strict=True))
    assert {python: done.stderr for python, done in results.items() if "onnxruntime==" not in done.stdout} == {}


@pytest.mark.full
def test_a_missing_wheel_is_noticed():
    assert "onnxruntime" in resolve("macOS on Intel", "3.14").stderr
