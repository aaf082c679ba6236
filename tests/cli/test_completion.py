import shlex
import shutil
import subprocess
import sys

import pytest
from support.notes import command

# Bash calls the function that `complete` names, with the words typed so far.
PRESS_TAB = """source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
$(complete -p vectr | sed 's/.*-F \\([^ ]*\\).*/\\1/'); printf '%s\\n' "${COMPREPLY[@]}"
"""
OFFERS = {
    "vectr doc": ["doctor"],
    "vectr memory rest": ["restore"],
    "vectr status --sk": ["--skipped"],
    "vectr init --editor cu": ["cursor"],
    "vectr why READ": ["README.md"],
}


def run(shell, shop, *arguments):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    done = subprocess.run([shell, *arguments], cwd=shop.root, capture_output=True, text=True, check=True)
    assert not done.stderr
    return [line.partition("\t")[0] for line in done.stdout.splitlines()]


def script(shell, shop):
    return shop.write("script", command(shop.root, "completion", shell).encode())


def test_bash(shop):
    file = script("bash", shop)
    assert {typed: run("bash", shop, "-c", PRESS_TAB, "-", file, *typed.split()) for typed in OFFERS} == OFFERS


def test_fish(shop):
    source = f"function vectr; end; source {shlex.quote(str(script('fish', shop)))}"
    assert {typed: run("fish", shop, "-N", "-c", f"{source}; complete -C '{typed}'") for typed in OFFERS} == OFFERS


def test_zsh_takes_the_script(shop):
    file = script("zsh", shop).rename(shop.root / "_vectr")
    assert run("zsh", shop, "-fn", file) == []
    loading = "fpath+=$PWD; autoload compinit; compinit -uD; print $_comps[vectr]"
    assert run("zsh", shop, "-fc", loading) == ["_vectr"]


def test_building_every_command_loads_no_heavy_library():
    code = "import sys, vectr.cli.arguments as a; a.build_parser(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-P", "-c", code], capture_output=True, text=True, check=True).stdout
    assert {"shtab", "numpy", "onnxruntime", "falcon", "tantivy", "tree_sitter", "rich"}.isdisjoint(loaded.split())
