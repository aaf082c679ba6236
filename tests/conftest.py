import contextlib
import os
from pathlib import Path

import psutil
import pytest
from huggingface_hub import constants
from support.local import LocalIndex
from support.processes import eventually, our_processes
from support.repo import Repo
from vectr.pipeline.embedding import EmbeddingModel
from vectr.workers import is_free

# The download is the one thing that tests share with the user's own cache.
HUB_CACHE = constants.HF_HUB_CACHE
# Checkouts that test at the same time each set their own.
FIRST_PORT = int(os.environ.get("FIRST_TEST_PORT", 21000))


def pytest_addoption(parser):
    parser.addoption("--update-golden", action="store_true", help="rewrite the files in tests/golden/expected")


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """A home and a cache of its own, no model and no network. Any process that is left is ended."""
    for name in [name for name in os.environ if name.startswith(("VECTR_", "GIT_", "XDG_", "VM_", "ZVEC_"))]:
        monkeypatch.delenv(name)
    (tmp_path / "home").mkdir()
    runner = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:])
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("VECTR_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("VECTR_PORT", str(port := FIRST_PORT + 200 * runner))
    monkeypatch.setenv("VECTR_DB_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.null.Keyring")
    monkeypatch.setenv("VECTR_WORKERS", "2")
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
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VECTR_CACHE_DIR", str(tmp_path_factory.mktemp("models")))
        for name in [name for name in os.environ if name.startswith("VECTR_EMBED_")]:
            patch.delenv(name)
        model = EmbeddingModel()
        model.prepare()
        return model.path.parent


@pytest.fixture
def model(built_models, isolated):
    """The real model is present."""
    ours = Path(os.environ["VECTR_CACHE_DIR"], "vectr-daemon")
    ours.mkdir(parents=True, exist_ok=True)
    (ours / "models").symlink_to(built_models)
    return EmbeddingModel()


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
