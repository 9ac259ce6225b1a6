"""The data folder. It holds keys and conversations, so only its owner may read it."""

import errno
import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from lavsite.environment import BadVariable
from verifier.core.home import data_folder


def prepare_home() -> Path:
    home = data_folder()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        stored_secret(home / "secret-key")
        # Without this, a folder that was used before and is now read-only would fail much later.
        for path in (home, *home.glob("lav.sqlite3*"), *home.glob("migrate.lock")):
            if not os.access(path, os.W_OK) and path.exists():
                raise PermissionError(errno.EACCES, f"{path.name} is read-only")
    except OSError as error:
        hint = f"Cannot use {home} as a folder: {error.strerror}. Name one that LAV may write to."
        raise BadVariable("LAV_HOME", hint) from None
    # A folder that is shared on purpose, such as /tmp, or that is someone else's stays as it is.
    if not home.stat().st_mode & 0o1000:
        with suppress(PermissionError):
            home.chmod(0o700)
    return home


def write_private(path: Path, content: str) -> None:
    """Readers see the old file or the whole new one."""
    descriptor, draft = tempfile.mkstemp(dir=path.parent)
    try:
        with os.fdopen(descriptor, "w", encoding="utf-8") as file:
            file.write(content)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


def stored_secret(path: Path) -> str:
    """Made on first use. Workers that start together get the same one."""
    if not path.exists():
        with FileLock(path.with_name("secrets.lock"), mode=0o600):
            if not path.exists():
                write_private(path, secrets.token_hex(32))
    return path.read_text(encoding="utf-8").strip()
