"""Safetensors files. They are read from start to end, so they can come straight from a download."""

import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from typing import Protocol

import msgspec
import numpy as np
from numpy.typing import NDArray

from verifier.core.embedded.checkpoint import USE_GGUF
from verifier.core.embedded.source import Unusable
from verifier.core.i18n import gettext_noop

_STORAGE = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}


class Reader(Protocol):
    def read(self, size: int, /) -> bytes: ...

    def seek(self, position: int, /) -> object: ...

    def close(self) -> None: ...


@dataclass(frozen=True)
class WeightFile:
    name: str
    size: int
    version: str  # changes with its content
    open: Callable[[], Reader]


class Damaged(Unusable):
    """What was converted from this file must not be kept."""

    def __init__(self, name: str) -> None:
        super().__init__(
            gettext_noop("%(name)s is cut short or damaged. Download it again."), {"name": name}
        )


@dataclass(frozen=True)
class Tensor:
    name: str
    file: WeightFile
    offset: int
    dtype: str
    shape: tuple[int, ...]

    @property
    def rows(self) -> int:
        return math.prod(self.shape[:-1])

    @property
    def row_size(self) -> int:
        return self.shape[-1] * np.dtype(_STORAGE[self.dtype]).itemsize

    def values(self, data: bytes) -> NDArray[np.float32]:
        """Some whole rows of it as floats."""
        raw = np.frombuffer(data, _STORAGE[self.dtype])
        if self.dtype == "BF16":
            raw = (raw.astype(np.uint32) << 16).view(np.float32)
        return raw.astype(np.float32, copy=False).reshape(-1, self.shape[-1])


def read_tensors(file: WeightFile) -> list[Tensor]:
    """From the file's header, in the order in which it holds them."""
    with closing(file.open()) as reader:
        start = 8 + int.from_bytes(reader.read(8), "little")
        if start > file.size:
            raise Damaged(file.name)
        try:
            header = msgspec.json.decode(reader.read(start - 8))
        except msgspec.DecodeError:
            raise Damaged(file.name) from None
    header.pop("__metadata__", None)
    tensors = []
    for name, entry in header.items():
        begin, end = entry["data_offsets"]
        if entry["dtype"] not in _STORAGE:
            raise Unusable(
                gettext_noop("%(name)s is stored as %(type)s."),
                {"name": name, "type": entry["dtype"]},
                cause=USE_GGUF,
            )
        if start + end > file.size:
            raise Damaged(file.name)
        tensors.append(Tensor(name, file, start + begin, entry["dtype"], tuple(entry["shape"])))
    return sorted(tensors, key=lambda tensor: tensor.offset)
