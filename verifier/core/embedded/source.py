"""Where a model comes from, and where its GGUF file is once it is ready."""

import hashlib
import re
from pathlib import Path
from typing import Literal

from msgspec import Struct

from verifier.core.errors import LavError
from verifier.core.i18n import gettext_noop

_HUB_ID = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:/(\w[\w.-]*\.gguf))?", re.ASCII)


class Unusable(LavError):
    """A model cannot be fetched, converted or run. The message gives the cause and the fix."""

    code = "unusable"


class Source(Struct, frozen=True):
    kind: Literal["file", "folder", "hub"]
    location: str  # a path, or a hub repository
    gguf: str
    hub_file: str = ""  # a GGUF file that the hub has ready


def display_name(text: str) -> str:
    return Path(text).name.removesuffix(".gguf")


def locate(text: str, models: Path) -> Source:
    path = Path(text).expanduser().resolve()
    if path.is_file():
        return Source("file", str(path), str(path))
    if path.is_dir():
        return _locate_folder(path, models)
    match = _HUB_ID.fullmatch(text)
    if match and not match[1].endswith(".gguf"):
        gguf = models / f"{text.removesuffix('.gguf').replace('/', '--')}.gguf"
        return Source("hub", match[1], str(gguf), match[2] or "")
    raise Unusable(
        gettext_noop(
            "%(path)s does not exist. Set LAV_LOCAL_MODEL to a GGUF file, a folder, or a "
            "hub id such as owner/name or owner/name/file.gguf."
        ),
        {"path": text},
    )


def _locate_folder(path: Path, models: Path) -> Source:
    if weights := sorted(path.glob("*.safetensors")):
        # Weights that were trained again must not be answered from the old conversion.
        version = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in weights]
        digest = hashlib.sha256(repr(version).encode()).hexdigest()[:12]
        return Source("folder", str(path), str(models / f"{path.name}-{digest}.gguf"))
    files = list(path.glob("*.gguf"))
    if len(files) != 1:
        raise Unusable(
            gettext_noop(
                "%(path)s holds no safetensors weights and %(count)s GGUF files. Set "
                "LAV_LOCAL_MODEL to one GGUF file."
            ),
            {"path": str(path), "count": len(files)},
        )
    return Source("file", str(files[0]), str(files[0]))
