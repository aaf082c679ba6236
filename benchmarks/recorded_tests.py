"""Which test files really run each function of a project, by coverage.py or by Jest's coverage."""

import ast
import json
import os
import shutil
import subprocess
import sys
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .corpora import HOME, Corpus, scratch_folder

_RECORDERS = Path(__file__).with_name("recorders")
_PYTEST = "-m pytest -q -p contexts_for_pytest -p no:cacheprovider"

# The test files that ran each function. A function is its file, and the line of its name.
Recording = dict[tuple[str, int], set[str]]


@dataclass(frozen=True)
class Suite(ABC):
    """A project's tests."""

    corpus: Corpus
    # The folder whose functions are recorded.
    source: str
    # What pip or npm must install.
    needs: str

    def recording(self) -> Recording:
        """Run the tests on a copy of the project, the first time."""
        saved = HOME / f"tests-{self.corpus.name}-{self.corpus.version}.json"
        if not saved.exists():
            with scratch_folder() as scratch:
                copy = shutil.copytree(self.corpus.fetch(), scratch / "project", symlinks=True)
                recording = self._record(copy, scratch)
            saved.write_text(json.dumps([[*function, sorted(tests)] for function, tests in recording.items()]))
        return {(path, line): set(tests) for path, line, tests in json.loads(saved.read_text())}

    @abstractmethod
    def _record(self, project: Path, scratch: Path) -> Recording:
        """Run the suite in this copy of the project."""


@dataclass(frozen=True)
class PythonSuite(Suite):
    # What follows `coverage run`.
    command: str = _PYTEST

    def _record(self, project: Path, scratch: Path) -> Recording:
        python = scratch / "venv" / "bin" / "python"
        subprocess.run([sys.executable, "-m", "venv", scratch / "venv"], check=True)
        install = [python, "-m", "pip", "install", "coverage", *self.needs.split(), "-e", project]
        subprocess.run(install, check=True, capture_output=True)
        environment = {"PATH": os.environ["PATH"], "PYTHONPATH": str(_RECORDERS)}
        environment["COVERAGE_FILE"] = str(scratch / "coverage")
        # Templates may be compiled to Python too.
        options = [f"--rcfile={os.devnull}", f"--include={project / self.source}/**/*.py"]
        tests = [python, "-m", "coverage", "run", *options, *self.command.split()]
        done = subprocess.run(tests, cwd=project, env=environment, capture_output=True, text=True)
        print(f"{self.corpus.name}'s tests: {done.stdout.strip().splitlines()[-1]}", file=sys.stderr)

        subprocess.run([python, _RECORDERS / "print_contexts.py", scratch / "lines"], env=environment, check=True)
        recording: Recording = {}
        for file, contexts_by_line in json.loads((scratch / "lines").read_text()).items():
            for line, body in _python_functions(ast.parse(Path(file).read_bytes())):
                contexts = {context for each in body for context in contexts_by_line.get(str(each), ())}
                # The empty context is what ran at import.
                files = {os.path.relpath(context, project) for context in contexts if context}
                recording[os.path.relpath(file, project), line] = files
        return recording


def _python_functions(node: ast.AST) -> Iterator[tuple[int, range]]:
    """The first line and the body's lines of each function that is not inside another."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef):
            yield child.lineno, range(max(child.lineno + 1, child.body[0].lineno), (child.end_lineno or 0) + 1)
        elif not isinstance(child, ast.expr):
            yield from _python_functions(child)


class JestSuite(Suite):
    def _record(self, project: Path, scratch: Path) -> Recording:
        subprocess.run(["npm", "install", "--prefix", scratch, *self.needs.split()], check=True, capture_output=True)
        # With no test chosen, only what runs at import is counted.
        calls = self._calls(project, scratch) - self._calls(project, scratch, "--testNamePattern=^$")
        recording: Recording = defaultdict(set)
        for test, file, line in calls:
            recording[os.path.relpath(file, project), line].add(os.path.relpath(test, project))
        return recording

    def _calls(self, project: Path, scratch: Path, *options: str) -> Counter[tuple[str, str, int]]:
        config = {
            "testMatch": ["**/*.test.js"],
            "collectCoverageFrom": [f"{self.source}/**/*.js"],
            "coverageReporters": ["none"],
            "reporters": [str(_RECORDERS / "calls_for_jest.cjs")],
        }
        jest = [scratch / "node_modules/.bin/jest", "--runInBand", "--coverage", "--config", json.dumps(config)]
        done = subprocess.run([*jest, *options], cwd=project, capture_output=True, text=True)
        calls: Counter[tuple[str, str, int]] = Counter()
        for line in done.stdout.splitlines():
            if line.startswith(f'["{project}'):
                test, file, number, count = json.loads(line)
                calls[test, file, number] += count
        return calls
