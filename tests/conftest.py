import contextlib
import functools
import gc
import io
import os
import shutil
import sys
import tempfile
from pathlib import Path
from unittest import mock

import msgspec
import psutil
import pytest
from huggingface_hub import constants
from support.local import LocalIndex
from support.processes import VECTR, eventually, our_processes
from support.repo import Repo
from vectr.pipeline.embedding import EmbeddingModel
from vectr.pipeline.embedding.backends import onnx
from vectr.pipeline.parsing import __main__ as parsing_child, isolation
from vectr.workers import is_free

# The download is the one thing that tests share with the user's own cache.
HUB_CACHE = constants.HF_HUB_CACHE
# Checkouts that test at the same time each set their own.
FIRST_PORT = int(os.environ.get("FIRST_TEST_PORT", 21000))
RAM_DISK = Path("/dev/shm")
RAM_DISK_BYTES_NEEDED = 4 * 2**30
# These start most of the daemons. If they ran last, one runner would wait for the other.
SLOW_FOLDERS = ("workers", "api", "cli")


def pytest_addoption(parser):
    parser.addoption("--update-golden", action="store_true", help="rewrite the files in tests/golden/expected")


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    """The default run keeps its files in RAM, where fsync is free. Give `--basetemp` to look at them afterwards."""
    if config.option.basetemp is None and config.option.markexpr == "not full" and has_ram_disk():
        config.option.basetemp = tempfile.mkdtemp(prefix="pytest-", dir=RAM_DISK)
        config.add_cleanup(functools.partial(shutil.rmtree, config.option.basetemp, ignore_errors=True))


def has_ram_disk():
    """A container's is often small, or cannot run the git hooks that tests install."""
    if sys.platform != "linux" or not os.access(RAM_DISK, os.W_OK):
        return False
    can_execute = not os.statvfs(RAM_DISK).f_flag & os.ST_NOEXEC
    return can_execute and shutil.disk_usage(RAM_DISK).free > RAM_DISK_BYTES_NEEDED


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.path.parent.name not in SLOW_FOLDERS)


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What the test files import lives for ever, so the garbage collector need not go through it."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(20_000)
        gc.enable()


@pytest.fixture(autouse=True)
def isolated(request, tmp_path, monkeypatch):
    """A home and a cache of its own, no model and no network. Any process that is left is ended."""
    for name in [name for name in os.environ if name.startswith(("VECTR_", "GIT_", "XDG_", "VM_", "ZVEC_"))]:
        monkeypatch.delenv(name)
    (tmp_path / "home").mkdir()
    runner = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:])
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    monkeypatch.setenv("PATH", str(Path(VECTR).parent), prepend=os.pathsep)
    monkeypatch.setenv("VECTR_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("VECTR_PORT", str(port := FIRST_PORT + 200 * runner))
    monkeypatch.setenv("VECTR_DB_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.null.Keyring")
    # A daemon with one worker is quicker to start. The long run has the time for a pool in every test.
    monkeypatch.setenv("VECTR_WORKERS", "2" if request.node.get_closest_marker("full") else "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    yield
    while left := our_processes():
        for process in left:
            with contextlib.suppress(psutil.Error):
                process.kill()
    # A dying process loses its command line before its sockets.
    eventually(lambda: is_free(port))


@pytest.fixture(scope="session")
def built_models(tmp_path_factory):
    """The folder with the real model. It is built once, by the first runner that needs it."""
    ours = tmp_path_factory.getbasetemp()
    shared = ours.parent if "PYTEST_XDIST_WORKER" in os.environ else ours
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VECTR_CACHE_DIR", str(shared / "models"))
        for name in [name for name in os.environ if name.startswith("VECTR_EMBED_")]:
            patch.delenv(name)
        model = EmbeddingModel()
        model.prepare()
        return model.path.parent


@pytest.fixture(scope="session")
def open_session_once(built_models):
    """Loads the real model once in this process, though each test reaches it through a link of its own."""
    open_session = onnx._open_session
    remembered = functools.cache(open_session)

    def open_once(graph, tokenizer, *more):
        if graph.resolve().is_relative_to(built_models):
            return remembered(graph.resolve(), tokenizer.resolve(), *more)
        return open_session(graph, tokenizer, *more)

    return open_once


@pytest.fixture
def model(built_models, open_session_once, isolated, monkeypatch):
    """The real model is present."""
    monkeypatch.setattr(onnx, "_open_session", open_session_once)
    ours = Path(os.environ["VECTR_CACHE_DIR"], "vectr-daemon")
    ours.mkdir(parents=True, exist_ok=True)
    (ours / "models").symlink_to(built_models)
    return EmbeddingModel()


@pytest.fixture
def two_workers(isolated, monkeypatch):
    """For tests of the pool."""
    monkeypatch.setenv("VECTR_WORKERS", "2")


@pytest.fixture
def parser_in_process(monkeypatch):
    """Runs the child of `parse_in_subprocess` in this process. Not for texts that crash a parser."""

    def run_child(texts, seconds):
        stdin = io.TextIOWrapper(io.BytesIO(msgspec.msgpack.encode(texts)))
        stdout = io.TextIOWrapper(io.BytesIO())
        with mock.patch("sys.stdin", stdin), contextlib.redirect_stdout(stdout):
            parsing_child.main()
        return stdout.buffer.getvalue()

    monkeypatch.setattr(isolation, "_run_child", run_child)


@pytest.fixture
def hub(isolated, monkeypatch):
    """Processes that the test starts can download the model."""
    monkeypatch.setenv("HF_HUB_CACHE", HUB_CACHE)
    monkeypatch.delenv("HF_HUB_OFFLINE")


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "project")


@pytest.fixture
def local(repo, isolated):
    return LocalIndex(repo.root)


@pytest.fixture
def shop(repo):
    """A small project."""
    repo.write(
        "shop/billing.py",
        '''\
        import decimal

        TAX_RATE = 0.2


        def refund_invoice(invoice):
            """Give the customer their money back."""
            return invoice.total * -1
        ''',
    )
    repo.write(
        "shop/auth.py",
        '''\
        class Session:
            def verify_password(self, typed, stored_hash):
                """Check a user's credentials at login."""
                return bcrypt.checkpw(typed, stored_hash)
        ''',
    )
    repo.write("web/thumbnail.js", "export function shrinkImage(pixels, width) {\n  return pixels.resize(width);\n}\n")
    repo.write("README.md", "# Shop\n\nSells teapots by post.\n")
    return repo
