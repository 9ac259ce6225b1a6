"""Downloads from a model hub that carry on where they stopped. No credential is ever sent."""

import hashlib
import time
from collections.abc import Callable
from pathlib import Path

import httpx
import msgspec
from msgspec import Struct

from verifier.core.embedded.source import Unusable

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
        failures = 0
        while (before := target.stat().st_size) < file.size:
            try:
                self._append(file, target, progress)
            except httpx.TransportError:
                failures = 0 if target.stat().st_size > before else failures + 1
                if failures == _FRUITLESS_ATTEMPTS:
                    raise
                time.sleep(failures)
        progress(file.size)
        if file.lfs and _sha256(target) != file.lfs.oid:
            version.unlink()
            raise Unusable(f"{file.path} arrived damaged. Try again to download it afresh.")

    def _append(self, file: HubFile, target: Path, progress: Callable[[int], None]) -> None:
        url = f"/{self._name}/resolve/main/{file.path}"
        headers = {"range": f"bytes={target.stat().st_size}-", "accept-encoding": "identity"}
        with self._client.stream("GET", url, headers=headers) as response:
            self._check(response)
            resumed = response.status_code == httpx.codes.PARTIAL_CONTENT
            with target.open("ab" if resumed else "wb") as output:
                for chunk in response.iter_bytes():
                    output.write(chunk)
                    output.flush()
                    progress(output.tell())
        if target.stat().st_size != file.size:
            raise Unusable(f"The hub's {file.path} is not the size that it lists. Try again.")

    def _check(self, response: httpx.Response) -> None:
        if response.status_code in (401, 403, 404):
            raise Unusable(
                f"The hub has no public model {self._name} (HTTP {response.status_code}). Check "
                "LAV_LOCAL_MODEL; for a gated model, download it and give its path instead."
            )
        if not response.is_success:
            raise Unusable(f"The hub answered HTTP {response.status_code}. Try again later.")


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
