"""A model as Transformers saves it: its config and its tokenizer."""

from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from verifier.core.embedded.source import Unusable
from verifier.core.failure import Failure
from verifier.core.i18n import gettext_noop

DESCRIPTION_FILES = ("config.json", "tokenizer.json")
USE_GGUF = Failure(
    "use_gguf",
    gettext_noop(
        "LAV converts only SmolLM2, SmolLM3 and Granite 3. For any other model, set "
        "LAV_LOCAL_MODEL to a GGUF file, or to owner/name/file.gguf on the hub."
    ),
)


class Family(Struct, frozen=True):
    steps: list[str]  # of its pre-tokenizer, which tell it from others of its architecture
    pre_tokenizer: str  # llama.cpp's name for them


#: By `model_type`, which is also llama.cpp's name for the architecture and the chat template's.
FAMILIES = {
    "llama": Family(["Digits", "ByteLevel"], "smollm"),
    "smollm3": Family(["Split", "ByteLevel"], "smaug-bpe"),
    "granite": Family(["ByteLevel"], "refact"),
}


class Config(Struct, frozen=True):
    model_type: str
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
    no_rope_layer_interval: Literal[4] = 4  # SmolLM3's; llama.cpp knows no other
    # Granite's
    attention_multiplier: float = 1
    embedding_multiplier: float = 1
    residual_multiplier: float = 1
    logits_scaling: float = 1


class Vocabulary(Struct, frozen=True):
    tokens: list[str]
    added: dict[int, bool]  # tokens that are matched whole, and whether each is a control token
    merges: list[str]


def read_description(folder: Path) -> tuple[Config, Vocabulary]:
    """Raises Unusable for a model of another family, without touching its weights."""
    config, tokenizer = (_read_json(folder / name) for name in DESCRIPTION_FILES)
    if config.get("model_type") not in FAMILIES:
        raise Unusable(
            gettext_noop("This model's architecture is %(name)s."),
            {"name": str(config.get("model_type"))},
            cause=USE_GGUF,
        )
    splitter = tokenizer.get("pre_tokenizer") or {}
    steps = [step.get("type") for step in splitter.get("pretokenizers", [splitter])]
    if steps != FAMILIES[config["model_type"]].steps:
        raise Unusable(gettext_noop("This model has another kind of tokenizer."), cause=USE_GGUF)
    try:
        # Transformers 5 moved rope_theta into rope_parameters.
        checked = msgspec.convert(config | config.get("rope_parameters", {}), Config)
    except msgspec.ValidationError as error:
        raise Unusable(
            gettext_noop("config.json is not supported: %(error)s."),
            {"error": str(error)},
            cause=USE_GGUF,
        ) from None
    return checked, _vocabulary(tokenizer, checked.vocab_size)


def _read_json(path: Path) -> Any:
    if not path.exists():
        raise Unusable(
            gettext_noop("This model has no %(file)s."), {"file": path.name}, cause=USE_GGUF
        )
    return msgspec.json.decode(path.read_text(encoding="utf-8-sig"))


def _vocabulary(tokenizer: dict[str, Any], size: int) -> Vocabulary:
    added = tokenizer["added_tokens"]
    by_id = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    by_id |= {token["id"]: token["content"] for token in added}
    return Vocabulary(
        tokens=[by_id.get(number, f"[PAD{number}]") for number in range(size)],
        added={token["id"]: token["special"] for token in added},
        merges=[m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]],
    )
