"""Ed25519 keys. A public key and a signature are hex, as users see them."""

import os
import re
from typing import Final

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from arbiter.core.refusal import invalid_request

KEY_BYTES: Final = 32


def new_private_key() -> str:
    return os.urandom(KEY_BYTES).hex()


class SigningKey:
    """It keeps no text of its private half, so that a stray log line cannot show it."""

    def __init__(self, private_key: str) -> None:
        self._key = Ed25519PrivateKey.from_private_bytes(bytes.fromhex(private_key))
        self.public_key = self._key.public_key().public_bytes_raw().hex()

    def sign(self, data: bytes) -> str:
        return self._key.sign(data).hex()


class PublicKey:
    def __init__(self, text: str) -> None:
        self.text = text.strip().lower()
        if not re.fullmatch(f"[0-9a-f]{{{2 * KEY_BYTES}}}", self.text):
            # The text is not echoed, since it may be a secret key of another kind.
            raise invalid_request(
                f"a public key is {2 * KEY_BYTES} hex digits, as `arbiter keys public` prints"
            )
        self._key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(self.text))

    def signed(self, data: bytes, signature: str) -> bool:
        try:
            raw = bytes.fromhex(signature)
            self._key.verify(raw, data)
        except (InvalidSignature, ValueError):
            return False
        return raw.hex() == signature
