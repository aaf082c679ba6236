"""How each language's test files are run. A runner is told from the project's manifests, whose text is never run."""

import posixpath
import re
import shlex
from collections.abc import Callable, Iterable
from typing import NamedTuple

from .modules import folders_above, join

_PYTHON_PROJECT_FILES = ("pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini", "setup.py")
_GRADLE_FILES = ("build.gradle", "build.gradle.kts")
_TEST_SCRIPT = re.compile(rb'"test"\s*+:\s*+"((?:[^"\\]|\\.){0,500}+)"')
# By the word that shows each in a script. Jest would take a path for a pattern.
_JAVASCRIPT_RUNNERS = {
    b"vitest": "npx vitest run",
    b"jest": "npx jest --runTestsByPath",
    b"mocha": "npx mocha",
    b"ava": "npx ava",
    b"--test": "node --test",
}


class Invocation(NamedTuple):
    """How to run one test file. Files with the same folder and command are run together."""

    folder: str
    command: tuple[str, ...]
    # The words that choose this file.
    arguments: tuple[str, ...] = ()
    # If set, all files' arguments are joined with it, and added to the command's last word.
    separator: str = ""


class FileToRun(NamedTuple):
    """A test file, and a way to read its project. Paths are relative to the workspace's root that holds it."""

    path: str
    # A file's text, or None if there is no such file.
    read: Callable[[str], bytes | None]

    @property
    def stem(self) -> str:
        return posixpath.basename(self.path).partition(".")[0]

    def nearest(self, *names: str) -> str | None:
        """The nearest folder above it that has one of these files."""
        folders = folders_above(self.path)
        return next((each for each in folders if any(self.read(join(each, name)) is not None for name in names)), None)

    def text(self, folder: str, name: str) -> bytes:
        return self.read(join(folder, name)) or b""

    def below(self, folder: str) -> str:
        """Its path from a folder above it, in a form that cannot be taken for an option."""
        return _not_an_option(self.path.removeprefix(f"{folder}/") if folder else self.path)

    def passed_to(self, command: str, folder: str | None) -> Invocation:
        """The invocation of a command that takes paths."""
        return Invocation(folder or "", tuple(command.split()), (self.below(folder or ""),))

    def passed_alone_to(self, command: str, folder: str | None) -> Invocation:
        """The invocation of a command that takes only one path."""
        return Invocation(folder or "", (*command.split(), self.below(folder or "")))


def _not_an_option(path: str) -> str:
    return f"./{path}" if path.startswith(("-", "@")) else path


def command_line(invocations: Iterable[Invocation]) -> str:
    """One line for a POSIX shell that makes all these invocations, starting in the empty folder."""
    groups: dict[Invocation, dict[tuple[str, ...], None]] = {}
    for each in invocations:
        groups.setdefault(each._replace(arguments=()), {})[each.arguments] = None
    lines = []
    for (folder, command, _, separator), chosen in groups.items():
        arguments = [word for words in chosen for word in words]
        words = [*command[:-1], command[-1] + separator.join(arguments)] if separator else [*command, *arguments]
        lines.append(
            f"(cd {shlex.quote(_not_an_option(folder))} && {shlex.join(words)})" if folder else shlex.join(words)
        )
    return " && ".join(lines)


def python_runner(file: FileToRun) -> Invocation:
    """Django's runner where the project has a script for it, and else pytest."""
    if (folder := file.nearest("runtests.py")) is not None:
        script = file.text(folder, "runtests.py")
        if b"django" in script and b"pytest" not in script:
            command = ("python", _not_an_option(join(folder, "runtests.py")))
            return Invocation("", command, (_python_module(file, folder),))
    project = file.nearest(*_PYTHON_PROJECT_FILES) or ""
    if (folder := file.nearest("manage.py")) is not None and b"django" in file.text(folder, "manage.py"):
        is_pytest_set_up = any(b"pytest" in file.text(project, name) for name in _PYTHON_PROJECT_FILES)
        if not is_pytest_set_up and file.nearest("conftest.py") is None:
            return Invocation(folder, ("python", "manage.py", "test"), (_python_module(file, folder),))
    return file.passed_to("python -m pytest", project)


def _python_module(file: FileToRun, folder: str) -> str:
    return file.below(folder).removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def javascript_runner(file: FileToRun) -> Invocation | None:
    """The runner that the nearest package's test script names, or else that it depends on, or else that script."""
    for folder in folders_above(file.path):
        manifest = file.text(folder, "package.json")
        script = _TEST_SCRIPT.search(manifest)
        words = script[1].split() if script else []
        runners = [command for word, command in _JAVASCRIPT_RUNNERS.items() if word in words]
        runners += [command for word, command in _JAVASCRIPT_RUNNERS.items() if b'"%s"' % word in manifest]
        if runners or script:
            return file.passed_to(runners[0] if runners else "npm test --", folder)
    return None


def go_runner(file: FileToRun) -> Invocation:
    """Go runs a whole package."""
    module = file.nearest("go.mod") or ""
    package = join(posixpath.dirname(file.below(module)))
    return Invocation(module, ("go", "test"), (f"./{package}" if package else ".",))


def rust_runner(file: FileToRun) -> Invocation:
    """A file in `tests` is a target of its own. Any other is chosen by its module's path."""
    crate = file.nearest("Cargo.toml") or ""
    folder, *modules = file.below(crate).removesuffix(".rs").removesuffix("/mod").split("/")
    if folder == "tests" and modules:
        return Invocation(crate, ("cargo", "test"), (f"--test={modules[0]}",))
    if folder == "src" and modules and modules[0] not in ("lib", "main", "bin") and modules[0].isidentifier():
        return Invocation(crate, ("cargo", "test", "--"), ("::".join([*modules, ""]),))
    return Invocation(crate, ("cargo", "test", "--tests"))


def jvm_runner(file: FileToRun) -> Invocation | None:
    """Maven, sbt or Gradle, given the class that the file is named for."""
    module = file.nearest("pom.xml", "build.sbt", *_GRADLE_FILES)
    if module is None:
        return None
    if file.text(module, "pom.xml"):
        return Invocation(module, ("mvn", "test", "-Dtest="), (file.stem,), separator=",")
    if file.text(module, "build.sbt"):
        return Invocation(module, ("sbt", "testOnly "), (f"*{file.stem}",), separator=" ")
    wrapper = file.nearest("gradlew")
    program = "gradle" if wrapper is None else posixpath.relpath(f"/{wrapper}", f"/{module}") + "/gradlew"
    return Invocation(module, (program, "test"), (f"--tests={file.stem}",))


def dotnet_runner(file: FileToRun) -> Invocation:
    """A project's file is usually named for its folder."""
    folders = folders_above(file.path)
    project = next((each for each in folders if file.text(each, f"{posixpath.basename(each)}.csproj")), "")
    return Invocation(project, ("dotnet", "test", "--filter", ""), (f"FullyQualifiedName~{file.stem}",), separator="|")


def ruby_runner(file: FileToRun) -> Invocation:
    bundle = file.nearest("Gemfile")
    prefix = "" if bundle is None else "bundle exec "
    if file.stem.endswith("_spec"):
        return file.passed_to(f"{prefix}rspec", bundle)
    if (application := file.nearest("bin/rails")) is not None:
        return file.passed_to("bin/rails test", application)
    return file.passed_alone_to(f"{prefix}ruby -Ilib -Itest", bundle)


def php_runner(file: FileToRun) -> Invocation:
    project = file.nearest("composer.json") or ""
    program = "pest" if b'"pestphp/pest"' in file.text(project, "composer.json") else "phpunit"
    return file.passed_alone_to(f"vendor/bin/{program}", project)


def swift_runner(file: FileToRun) -> Invocation | None:
    package = file.nearest("Package.swift")
    return None if package is None else Invocation(package, ("swift", "test"), (f"--filter={file.stem}",))


def dart_runner(file: FileToRun) -> Invocation:
    package = file.nearest("pubspec.yaml") or ""
    program = "flutter" if b"flutter_test" in file.text(package, "pubspec.yaml") else "dart"
    return file.passed_to(f"{program} test", package)


def elixir_runner(file: FileToRun) -> Invocation:
    return file.passed_to("mix test", file.nearest("mix.exs"))
