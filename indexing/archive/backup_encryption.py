"""Encrypted backups: age files, for a passphrase or for public keys."""

import io
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from typing import IO, Any

from indexing.errors import LmemError

IDENTITY_VARIABLE = "LMEM_IDENTITY"
AGE_MAGIC = (b"age-encryption.org/v1", b"-----BEGIN AGE ENCRYPTED FILE-----")
# The second line of an age file for a passphrase, and the same in an armored file's Base64.
_PASSPHRASE_MARKS = (b"\n-> scrypt ", b"Ci0+IHNjcnlwd")


class BackupError(LmemError):
    """A backup is damaged or cannot be opened. The message does not name the file."""


def require_encryption() -> None:
    """Raise BackupError on a platform for which the age library has no build."""
    if not find_spec("pyrage"):
        raise BackupError(
            "encrypted backups need pyrage, which is not installed; "
            "pipe `lmem backup -` or `lmem import -` through the age program instead"
        )


def needs_passphrase(head: bytes) -> bool:
    """Return True if a file that begins with `head` is encrypted with a passphrase."""
    return head.startswith(AGE_MAGIC) and any(mark in head[:100] for mark in _PASSPHRASE_MARKS)


def encrypt_with_passphrase(data: bytes, passphrase: str) -> bytes:
    require_encryption()
    from pyrage import passphrase as age

    return bytes(age.encrypt(data, passphrase))


def parse_recipients(keys: Sequence[str]) -> list[Any]:
    """Parse age or SSH public keys. Raises LmemError for anything else."""
    require_encryption()
    from pyrage import RecipientError, ssh, x25519

    recipients = []
    for number, key in enumerate(map(str.strip, keys), 1):
        try:
            recipients.append((ssh if key.startswith("ssh-") else x25519).Recipient.from_str(key))
        except RecipientError:
            # Not quoted, since it may be a private key given by mistake.
            raise LmemError(
                f"recipient {number} is not a public key (age1... or ssh-...)"
            ) from None
    return recipients


@contextmanager
def encrypting(output: IO[bytes], recipients: list[Any]) -> Iterator[IO[bytes]]:
    """Yield a file whose bytes are streamed to `output`, encrypted for the recipients."""
    from concurrent.futures import ThreadPoolExecutor

    from pyrage import EncryptError, encrypt_io

    read_end, write_end = os.pipe()

    def encrypt() -> None:
        with open(read_end, "rb") as plain:
            try:
                encrypt_io(plain, output, recipients)
            except EncryptError as error:
                raise LmemError(f"cannot write the encrypted backup: {error}") from None

    with ThreadPoolExecutor(1) as pool:
        done = pool.submit(encrypt)
        # The pipe breaks only if encrypting failed, and `result` then raises the cause.
        with suppress(BrokenPipeError), open(write_end, "wb") as pipe:
            yield pipe
        done.result()


def decrypt(path: str, head: bytes, passphrase: str | None, scratch: str) -> IO[bytes]:
    """Return the decrypted file: in memory for a passphrase, else a nameless one in `scratch`."""
    require_encryption()
    from pyrage import DecryptError, decrypt_io
    from pyrage import passphrase as age

    if needs_passphrase(head):
        if passphrase is None:
            raise BackupError("it is encrypted, and no passphrase was given")
        try:
            with open(path, "rb") as file:
                return io.BytesIO(age.decrypt(file.read(), passphrase))
        except (DecryptError, OSError, ValueError) as error:
            raise BackupError(f"wrong passphrase, or a damaged file ({error})") from None
    identities = _identities()
    try:
        plain = tempfile.TemporaryFile(dir=scratch)  # noqa: SIM115
        try:
            with open(path, "rb") as file:
                decrypt_io(file, plain, identities)
        except BaseException:
            plain.close()
            raise
    except (DecryptError, OSError, ValueError) as error:
        raise BackupError(f"it cannot be decrypted with {IDENTITY_VARIABLE} ({error})") from None
    return plain


def _identities() -> list[Any]:
    from pyrage import IdentityError, ssh, x25519

    if not (path := os.environ.get(IDENTITY_VARIABLE)):
        raise BackupError(
            f"it is encrypted for a public key; name the private key's file in {IDENTITY_VARIABLE}"
        )
    try:
        with open(os.path.expanduser(path), "rb") as file:
            data = file.read(1 << 20)
        if b"-----BEGIN" in data:
            return [ssh.Identity.from_buffer(data)]
        lines = map(str.strip, data.decode("utf-8-sig").splitlines())
        return [x25519.Identity.from_str(x) for x in lines if x and not x.startswith("#")]
    except OSError as error:
        raise BackupError(f"cannot read {path} ({IDENTITY_VARIABLE}): {error.strerror}") from None
    except (IdentityError, UnicodeError):
        raise BackupError(f"{path} is not an unencrypted age or SSH private key") from None
