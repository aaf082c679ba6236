"""Encryption at rest, and the keyed hashes that stand in for words."""

import hashlib
import os
from functools import lru_cache
from importlib.util import find_spec

from ...pipeline.errors import VectrError
from ...pipeline.workspace import settings

_NONCE_BYTES = 12


class LockedError(VectrError):
    """The key is wrong or missing."""

    status, code = 423, "memory_locked"


def configured_passphrase() -> str | None:
    if (typed := settings.encrypt_key()) or find_spec("keyring") is None:
        return typed
    import keyring
    from keyring.errors import KeyringError

    try:
        return keyring.get_password("vectr", "encrypt-key") or None
    except KeyringError:  # There is no keychain, as on most servers.
        return None


class Seal:
    """With no passphrase it leaves bytes as they are, and still hashes."""

    def __init__(self, salt: bytes, passphrase: str | None) -> None:
        self._cipher = None
        self._hash_key = salt
        if passphrase is not None:
            from cryptography.hazmat.primitives.ciphers.aead import AESGCM

            keys = hashlib.scrypt(os.fsencode(passphrase), salt=salt, n=2**15, r=8, p=1, maxmem=2**26, dklen=64)
            self._cipher, self._hash_key = AESGCM(keys[:32]), keys[32:]
        self.key_check = self.digest("key check") if self._cipher else None
        self.word = lru_cache(maxsize=20_000)(self._word)

    def close(self, data: bytes) -> bytes:
        if self._cipher is None:
            return data
        nonce = os.urandom(_NONCE_BYTES)
        return nonce + self._cipher.encrypt(nonce, data, None)

    def open(self, data: bytes) -> bytes:
        return self._cipher.decrypt(data[:_NONCE_BYTES], data[_NONCE_BYTES:], None) if self._cipher else data

    def digest(self, text: str) -> bytes:
        return hashlib.blake2b(text.encode(errors="replace"), key=self._hash_key, digest_size=16).digest()

    def _word(self, collection: int, term: str) -> str:
        """It differs by collection, so that each has word statistics of its own."""
        return self.digest(f"{collection} {term}")[:6].hex()


@lru_cache(maxsize=8)
def seal_for(salt: bytes, key_check: bytes | None, passphrase: str | None) -> Seal:
    if key_check is None:
        return Seal(salt, None)
    if passphrase is None:
        raise LockedError(
            "This memory is encrypted, and no key is set. Set VECTR_ENCRYPT_KEY, or keep the key in the OS keychain; "
            "a daemon then needs `vectr restart`."
        )
    if (seal := Seal(salt, passphrase)).key_check != key_check:
        raise LockedError("Wrong key: this memory was encrypted with another VECTR_ENCRYPT_KEY. Nothing was changed.")
    return seal
