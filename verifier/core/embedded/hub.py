"""Downloads from a model hub that carry on where they stopped. No credential is ever sent."""

import hashlib
import time
from collections.abc import Callable, Generator, Iterator
from functools import partial
from pathlib import Path

import httpx
import msgspec
from msgspec import Struct

from verifier.core.embedded.source import Unusable
from verifier.core.embedded.weights import Damaged, WeightFile
from verifier.core.i18n import gettext_noop

_FRUITLESS_ATTEMPTS = 3


class LargeFile(Struct, frozen=True):
    oid: str  # its SHA-256


class HubFile(Struct, frozen=True):
    path: str
    oid: str
    size: int = 0
    lfs: LargeFile | None = None


class Repository:
    def __init__(self, client: httpx.Client, name: str) -> None:
        self._client = client
        self._name = name

    def files(self) -> dict[str, HubFile]:
        response = self._client.get(f"/api/models/{self._name}/tree/main")
        self._check(response)
        files = msgspec.json.decode(response.content, type=list[HubFile])
        return {file.path: file for file in files if Path(file.path).name == file.path}

    def download(self, file: HubFile, folder: Path, progress: Callable[[int], None]) -> None:
        """`progress` is told how many of the file's bytes are on disk."""
        target, version = folder / file.path, folder / f"{file.path}.version"
        if not version.exists() or version.read_text() != file.oid:
            target.write_bytes(b"")
            version.write_text(file.oid)
        with target.open("ab", buffering=0) as output:
            for chunk in self._chunks(file, target.stat().st_size):
                output.write(chunk)
                progress(output.tell())
        if file.lfs and _sha256(target) != file.lfs.oid:
            version.unlink()
            raise Damaged(file.path)

    def weights(self, file: HubFile) -> WeightFile:
        """The file as a stream, of which nothing is stored."""
        reader = partial(_Download, file, partial(self._chunks, file))
        return WeightFile(file.path, file.size, file.oid, reader)

    def _chunks(self, file: HubFile, position: int) -> Generator[bytes, None, None]:
        """The file from `position`, over as many connections as that takes."""
        failures = 0
        while (before := position) < file.size:
            try:
                for chunk in self._response(file, position):
                    position += len(chunk)
                    yield chunk
            except httpx.TransportError:
                failures = 0 if position > before else failures + 1
                if failures == _FRUITLESS_ATTEMPTS:
                    raise
                time.sleep(failures)
            else:
                if position != file.size:
                    raise Damaged(file.path)

    def _response(self, file: HubFile, start: int) -> Iterator[bytes]:
        url = f"/{self._name}/resolve/main/{file.path}"
        headers = {"range": f"bytes={start}-", "accept-encoding": "identity"}
        with self._client.stream("GET", url, headers=headers) as response:
            self._check(response)
            surplus = 0 if response.status_code == httpx.codes.PARTIAL_CONTENT else start
            for chunk in response.iter_bytes():
                yield chunk[surplus:]
                surplus = max(0, surplus - len(chunk))

    def _check(self, response: httpx.Response) -> None:
        if response.status_code in (401, 403, 404):
            raise Unusable(
                gettext_noop(
                    "The hub has no public model %(name)s (HTTP %(status)s). Check LAV_LOCAL_MODEL;"
                    " for a gated model, download it and give its path instead."
                ),
                {"name": self._name, "status": response.status_code},
            )
        if not response.is_success:
            raise Unusable(
                gettext_noop("The hub answered HTTP %(status)s. Try again later."),
                {"status": response.status_code},
            )


class _Download:
    """Reads like a file. One that is read from its first byte to its last is checked on the way."""

    def __init__(
        self, file: HubFile, chunks: Callable[[int], Generator[bytes, None, None]]
    ) -> None:
        self._file = file
        self._chunks_from = chunks
        self._chunks = chunks(0)
        self._buffer = bytearray()
        self._position = 0
        self._checksum = hashlib.sha256() if file.lfs else None

    def seek(self, position: int) -> None:
        if position != self._position:
            self.close()
            self._chunks, self._position = self._chunks_from(position), position
            self._buffer, self._checksum = bytearray(), None

    def read(self, size: int) -> bytes:
        while len(self._buffer) < size and (chunk := next(self._chunks, None)) is not None:
            self._buffer += chunk
        data = bytes(self._buffer[:size])
        del self._buffer[:size]
        self._position += len(data)
        if self._checksum and self._file.lfs:
            self._checksum.update(data)
            is_whole = self._position == self._file.size
            if is_whole and self._checksum.hexdigest() != self._file.lfs.oid:
                raise Damaged(self._file.path)
        return data

    def close(self) -> None:
        self._chunks.close()


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
