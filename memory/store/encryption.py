"""Encryption at rest, and the keyed hashes that are stored in place of terms."""

import hashlib
import os
from functools import lru_cache
from importlib.util import find_spec

from ...pipeline import settings
from ...pipeline.errors import VectrError

_NONCE_BYTES = 12


class LockedError(VectrError):
    """The key is wrong or missing."""

    status, code = 423, "memory_locked"


def configured_passphrase() -> str | None:
    """The passphrase in VECTR_ENCRYPT_KEY, or else in the OS keychain."""
    passphrase = settings.encrypt_key()
    if passphrase or find_spec("keyring") is None:
        return passphrase
    import keyring
    from keyring.errors import KeyringError

    try:
        return keyring.get_password("vectr", "encrypt-key") or None
    except KeyringError:  # There is no keychain, as on most servers.
        return None


class Cipher:
    """Encrypts and hashes with a store's keys. With no passphrase it leaves bytes as they are, and still hashes."""

    def __init__(self, salt: bytes, passphrase: str | None) -> None:
        self._aes = None
        self._hash_key = salt
        if passphrase is not None:
            from cryptography.hazmat.primitives.ciphers.aead import AESGCM

            keys = hashlib.scrypt(os.fsencode(passphrase), salt=salt, n=2**15, r=8, p=1, maxmem=2**26, dklen=64)
            self._aes = AESGCM(keys[:32])
            self._hash_key = keys[32:]
        # It is stored, so that a wrong passphrase is noticed. None in a store that is not encrypted.
        self.key_check = self.digest("key check") if self._aes else None
        self.hash_term = lru_cache(maxsize=20_000)(self._hash_term)

    def encrypt(self, data: bytes) -> bytes:
        if self._aes is None:
            return data
        nonce = os.urandom(_NONCE_BYTES)
        return nonce + self._aes.encrypt(nonce, data, None)

    def decrypt(self, data: bytes) -> bytes:
        if self._aes is None:
            return data
        return self._aes.decrypt(data[:_NONCE_BYTES], data[_NONCE_BYTES:], None)

    def digest(self, text: str) -> bytes:
        """A keyed hash of the text."""
        return hashlib.blake2b(text.encode(errors="replace"), key=self._hash_key, digest_size=16).digest()

    def _hash_term(self, collection: int, term: str) -> str:
        """A term as the term index has it. It differs by collection, so that each has statistics of its own."""
        return self.digest(f"{collection} {term}")[:6].hex()


@lru_cache(maxsize=8)
def cipher_for(salt: bytes, key_check: bytes | None, passphrase: str | None) -> Cipher:
    """The cipher for a store with this salt and key check. Raises LockedError if the passphrase is not its own."""
    if key_check is None:
        return Cipher(salt, None)
    if passphrase is None:
        raise LockedError(
            "This memory is encrypted, and no key is set. Set VECTR_ENCRYPT_KEY, or keep the key in the OS keychain; "
            "a daemon then needs `vectr restart`."
        )
    cipher = Cipher(salt, passphrase)
    if cipher.key_check != key_check:
        raise LockedError("Wrong key: this memory was encrypted with another VECTR_ENCRYPT_KEY. Nothing was changed.")
    return cipher
