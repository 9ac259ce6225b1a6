"""A model as Transformers saves it: a config, a tokenizer and safetensors weights."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from verifier.core.embedded.source import Unusable

DESCRIPTION_FILES = ("config.json", "tokenizer.json")
USE_GGUF = (
    "LAV converts only the SmolLM2 family. For any other model, set LAV_LOCAL_MODEL to a GGUF "
    "file, or to owner/name/file.gguf on the hub."
)

_STORAGE = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}


class Config(Struct, frozen=True):
    hidden_size: int
    intermediate_size: int
    num_hidden_layers: int
    num_attention_heads: int
    num_key_value_heads: int
    max_position_embeddings: int
    rms_norm_eps: float
    vocab_size: int
    bos_token_id: int
    eos_token_id: int
    rope_theta: float
    rope_scaling: None = None
    rope_type: Literal["default"] = "default"


class Vocabulary(Struct, frozen=True):
    tokens: list[str]
    special: set[int]
    merges: list[str]


class Tensor(Struct, frozen=True):
    name: str
    file: Path
    offset: int
    dtype: str
    shape: tuple[int, ...]

    @property
    def size(self) -> int:
        return math.prod(self.shape) * np.dtype(_STORAGE[self.dtype]).itemsize

    def rows(self, step: int) -> Iterator[NDArray[np.float32]]:
        """Reads `step` rows at a time, so that no whole tensor is ever held as floats."""
        width, count = self.shape[-1], math.prod(self.shape[:-1])
        with self.file.open("rb") as file:
            file.seek(self.offset)
            for start in range(0, count, step):
                raw = np.fromfile(file, _STORAGE[self.dtype], min(step, count - start) * width)
                if self.dtype == "BF16":
                    raw = (raw.astype(np.uint32) << 16).view(np.float32)
                yield raw.astype(np.float32, copy=False).reshape(-1, width)


def read_description(folder: Path) -> tuple[Config, Vocabulary]:
    """Raises Unusable for a model of another family, without touching its weights."""
    config, tokenizer = (_read_json(folder / name) for name in DESCRIPTION_FILES)
    if config.get("model_type") != "llama":
        raise Unusable(f"This model's architecture is {config.get('model_type')}. {USE_GGUF}")
    steps = (tokenizer.get("pre_tokenizer") or {}).get("pretokenizers", [])
    if [step["type"] for step in steps] != ["Digits", "ByteLevel"]:
        raise Unusable(f"This model has another kind of tokenizer. {USE_GGUF}")
    try:
        # Transformers 5 moved rope_theta into rope_parameters.
        checked = msgspec.convert(config | config.get("rope_parameters", {}), Config)
    except msgspec.ValidationError as error:
        raise Unusable(f"config.json is not supported: {error}. {USE_GGUF}") from None
    return checked, _vocabulary(tokenizer, checked.vocab_size)


def read_tensors(folder: Path) -> Iterator[Tensor]:
    for path in sorted(folder.glob("*.safetensors")):
        damaged = Unusable(f"{path} is cut short or damaged. Download it again.")
        with path.open("rb") as file:
            start = 8 + int.from_bytes(file.read(8), "little")
            if start > path.stat().st_size:
                raise damaged
            header = msgspec.json.decode(file.read(start - 8))
        header.pop("__metadata__", None)
        for name, entry in header.items():
            begin, end = entry["data_offsets"]
            if entry["dtype"] not in _STORAGE:
                raise Unusable(f"{name} is stored as {entry['dtype']}. {USE_GGUF}")
            if start + end > path.stat().st_size:
                raise damaged
            yield Tensor(name, path, start + begin, entry["dtype"], tuple(entry["shape"]))


def _read_json(path: Path) -> Any:
    if not path.exists():
        raise Unusable(f"This model has no {path.name}. {USE_GGUF}")
    return msgspec.json.decode(path.read_text(encoding="utf-8-sig"))


def _vocabulary(tokenizer: dict[str, Any], size: int) -> Vocabulary:
    added = tokenizer["added_tokens"]
    by_id = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    by_id |= {token["id"]: token["content"] for token in added}
    return Vocabulary(
        tokens=[by_id.get(number, f"[PAD{number}]") for number in range(size)],
        special={token["id"] for token in added if token["special"]},
        merges=[m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]],
    )
