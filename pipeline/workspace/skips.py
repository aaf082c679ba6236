"""Why a file that is not ignored is still left out of the index."""

import fnmatch
import re
from enum import StrEnum


class Skip(StrEnum):
    BINARY = "binary"
    TOO_LARGE = "too_large"
    MINIFIED = "minified"
    LOCK_FILE = "lock_file"
    SECRET = "secret"
    EDITOR_CONFIG = "editor_config"
    SYMLINK = "symlink"
    SPECIAL_FILE = "special_file"
    UNREADABLE = "unreadable"
    BAD_NAME = "bad_name"
    DEPENDENCIES = "dependency_folder"


MAX_FILE_BYTES = 8 * 2**20

EXPLANATIONS = {
    Skip.BINARY: "not text",
    Skip.TOO_LARGE: f"larger than {MAX_FILE_BYTES >> 20} MiB",
    Skip.MINIFIED: "minified, or nearly all on very long lines",
    Skip.LOCK_FILE: "a package manager's lock file",
    Skip.SECRET: "looks like a key or a credentials file",
    Skip.EDITOR_CONFIG: "an editor's list of MCP servers, which often holds their keys",
    Skip.SYMLINK: "a symbolic link, which is never followed",
    Skip.SPECIAL_FILE: "a pipe, socket or device",
    Skip.UNREADABLE: "could not be read",
    Skip.BAD_NAME: "its name has a control character or is not valid Unicode",
    Skip.DEPENDENCIES: "installed packages, in a folder that is no git repository",
}


def _any_of(globs: str) -> re.Pattern[str]:
    return re.compile("|".join(fnmatch.translate(glob) for glob in globs.split()), re.IGNORECASE)


_SECRET_NAMES = _any_of(
    """.env .env.* *.env .envrc *.key *.p12 *.pfx *.jks *.keystore *.ppk id_rsa id_dsa id_ecdsa id_ed25519
    .netrc _netrc .npmrc .pypirc .pgpass .htpasswd .git-credentials .dockercfg kubeconfig credentials
    .credentials credentials.json .credentials.json credentials.yml credentials.yaml credentials.toml
    credentials.ini credentials.xml credentials.csv secrets.json secrets.yml secrets.yaml secrets.toml
    .secrets client_secret*.json service[-_]account*.json *.tfstate *.tfstate.backup"""
)
_TEMPLATE_NAMES = _any_of("*.example *.sample *.template *.dist example.env sample.env .env.d.ts")
_LOCK_NAMES = _any_of("*.lock *.lockfile package-lock.json npm-shrinkwrap.json pnpm-lock.yaml go.sum *.lock.json")
_EDITOR_CONFIGS = ("/.mcp.json", "/.cursor/mcp.json", "/.vscode/mcp.json", "/.codex/config.toml")
_BINARY_SUFFIXES = frozenset(
    """png jpg jpeg gif webp ico bmp tiff pdf mo pyc class jar so dll dylib exe o a zip gz bz2 xz zst 7z whl
    woff woff2 ttf otf eot mp3 mp4 mov ogg wav wasm""".split()
)
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:\s|\\[rn])+[\w+/=:,-]{8}")


def skip_by_name(path: str) -> Skip | None:
    name = path.rpartition("/")[2]
    if f"/{path}".endswith(_EDITOR_CONFIGS):
        return Skip.EDITOR_CONFIG
    if _SECRET_NAMES.match(name) and not _TEMPLATE_NAMES.match(name):
        return Skip.SECRET
    if "." in name and name.rpartition(".")[2].lower() in _BINARY_SUFFIXES:
        return Skip.BINARY
    return Skip.LOCK_FILE if _LOCK_NAMES.match(name) else None


def holds_private_key(text: str) -> bool:
    return "PRIVATE KEY" in text and _PRIVATE_KEY.search(text) is not None


def is_minified(text: str) -> bool:
    if len(text) < 20_000:
        return False
    lines = text.count("\n") + 1
    # One embedded blob must not cost a hand-written file its place.
    return len(text) > 1_000 * lines and (lines < 5 or sorted(map(len, text.split("\n")))[lines // 2] > 500)
