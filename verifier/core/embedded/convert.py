"""Turns a SmolLM2 checkpoint into a quantised GGUF file, one tensor at a time."""

import math
from collections.abc import Callable
from pathlib import Path

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Quant
from numpy.typing import NDArray

from verifier.core.embedded.checkpoint import (
    USE_GGUF,
    Config,
    Tensor,
    Vocabulary,
    read_description,
    read_tensors,
)
from verifier.core.embedded.source import Unusable

_CHAT_TEMPLATE = Path(__file__).with_name("chat.jinja")
_FOUR_BITS_FROM = 1_000_000_000  # parameters; smaller models lose too much


def convert(folder: Path, target: Path, progress: Callable[[int, int], None]) -> None:
    """`progress` is told how many bytes of weights were read, and how many there are."""
    config, vocabulary = read_description(folder)
    tensors = list(read_tensors(folder))
    large = sum(math.prod(tensor.shape) for tensor in tensors) >= _FOUR_BITS_FROM
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    writer = gguf.GGUFWriter(target, "llama")
    _describe(writer, config, vocabulary)
    for tensor in tensors:
        name = names.get_name(tensor.name, try_suffixes=(".weight",))
        if name is None:
            raise Unusable(f"This model has an unknown tensor, {tensor.name}. {USE_GGUF}")
        quant = _quant(tensor, large)
        shape = gguf.quant_shape_to_byte_shape(tensor.shape, quant)
        writer.add_tensor_info(name, shape, np.dtype(np.uint8), math.prod(shape), quant)
    done, total = 0, sum(tensor.size for tensor in tensors)
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for tensor in tensors:
            progress(done, total)
            writer.write_tensor_data(_quantise(tensor, _quant(tensor, large), config))
            done += tensor.size
    finally:
        writer.close()
    progress(total, total)


def _quant(tensor: Tensor, large: bool) -> Quant:
    if len(tensor.shape) == 1:
        return Quant.F32
    # The embedding is the output layer too, and verdicts are read from its probabilities.
    return Quant.Q4_0 if large and ".layers." in tensor.name else Quant.Q8_0


def _quantise(tensor: Tensor, quant: Quant, config: Config) -> NDArray[np.uint8]:
    rotated = tensor.name.endswith(("q_proj.weight", "k_proj.weight"))
    parts = []
    for rows in tensor.rows(config.hidden_size // config.num_attention_heads):
        if rotated:
            # Transformers rotates a head's two halves together; llama.cpp rotates neighbours.
            rows = rows.reshape(2, -1, rows.shape[1]).swapaxes(0, 1).reshape(rows.shape)
        parts.append(gguf.quantize(rows, quant).view(np.uint8))
    return np.concatenate(parts)


def _describe(writer: gguf.GGUFWriter, config: Config, vocabulary: Vocabulary) -> None:
    writer.add_block_count(config.num_hidden_layers)
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_rope_freq_base(config.rope_theta)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(vocabulary.tokens)
    writer.add_token_merges(vocabulary.merges)
    writer.add_token_types(
        [
            gguf.TokenType.CONTROL if number in vocabulary.special else gguf.TokenType.NORMAL
            for number in range(config.vocab_size)
        ]
    )
    writer.add_bos_token_id(config.bos_token_id)
    writer.add_eos_token_id(config.eos_token_id)
    writer.add_add_bos_token(False)
    writer.add_chat_template(_CHAT_TEMPLATE.read_text(encoding="utf-8"))
