"""Turns a checkpoint into a quantised GGUF file, a few megabytes at a time.

The output's layout is known from the start, so its length says where to resume.
"""

import hashlib
import io
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Quant

from verifier.core.embedded.checkpoint import (
    FAMILIES,
    USE_GGUF,
    Config,
    Vocabulary,
    read_description,
)
from verifier.core.embedded.source import Unusable
from verifier.core.embedded.weights import Damaged, Tensor, WeightFile, read_tensors
from verifier.core.i18n import gettext_noop

_TEMPLATES = Path(__file__).with_name("templates")
_FOUR_BITS_FROM = 1_000_000_000  # parameters; smaller models lose too much
_ALIGNMENT = gguf.GGUF_DEFAULT_ALIGNMENT


@dataclass(frozen=True)
class _Piece:
    """Some rows of a tensor: where they are in its file, and where they go in the output."""

    tensor: Tensor
    quant: Quant
    start: int
    size: int
    output_start: int
    output_end: int


def local_weights(folder: Path) -> list[WeightFile]:
    return [
        WeightFile(str(path), stat.st_size, str(stat.st_mtime_ns), partial(io.FileIO, path))
        for path in sorted(folder.glob("*.safetensors"))
        for stat in [path.stat()]
    ]


def convert(
    description: Path,
    weights: Sequence[WeightFile],
    folder: Path,
    progress: Callable[[int, int], None],
) -> Path:
    """Builds the file in `folder`. `progress` gets the bytes of weights read, and their total."""
    config, vocabulary = read_description(description)
    tensors = [tensor for file in weights for tensor in read_tensors(file)]
    large = sum(math.prod(tensor.shape) for tensor in tensors) >= _FOUR_BITS_FROM
    quants = {tensor: _quant(tensor, large) for tensor in tensors}
    header = _header(folder, config, vocabulary, quants)
    target = _begin(folder, header, weights)
    head_rows = config.hidden_size // config.num_attention_heads
    pieces = _pieces(quants, head_rows, len(header))
    kept, total = target.stat().st_size, sum(file.size for file in weights)
    waiting = [piece for piece in pieces if piece.output_end > kept]
    done = total - sum(piece.size for piece in waiting)
    try:
        with target.open("r+b", buffering=0) as output:
            for piece, data in _read(waiting, tensors):
                output.seek(piece.output_start)
                output.write(_quantise(piece, data))
                done += piece.size
                progress(done, total)
            output.write(bytes(-output.seek(0, 2) % _ALIGNMENT))
    except Damaged:
        target.unlink()
        raise
    return target


def _begin(folder: Path, header: bytes, weights: Sequence[WeightFile]) -> Path:
    """The output so far. It is named by its input, so that one from other weights is dropped."""
    versions = " ".join(file.version for file in weights).encode()
    target = folder / f"{hashlib.sha256(header + versions).hexdigest()[:16]}.converting"
    if not target.exists() or target.stat().st_size < len(header):
        for stale in folder.glob("*.converting"):
            stale.unlink()
        target.write_bytes(header)
    return target


def _quant(tensor: Tensor, large: bool) -> Quant:
    if len(tensor.shape) == 1:
        return Quant.F32
    # The embedding is the output layer too, and verdicts are read from its probabilities.
    return Quant.Q4_0 if large and ".layers." in tensor.name else Quant.Q8_0


def _pieces(quants: dict[Tensor, Quant], step: int, end: int) -> Iterator[_Piece]:
    for tensor, quant in quants.items():
        end += -end % _ALIGNMENT
        output_row = gguf.quant_shape_to_byte_shape(tensor.shape, quant)[-1]
        for row in range(0, tensor.rows, step):
            rows, start = min(step, tensor.rows - row), tensor.offset + row * tensor.row_size
            yield _Piece(tensor, quant, start, rows * tensor.row_size, end, end + rows * output_row)
            end += rows * output_row


def _read(pieces: Sequence[_Piece], tensors: Sequence[Tensor]) -> Iterator[tuple[_Piece, bytes]]:
    for file, own in groupby(pieces, key=lambda piece: piece.tensor.file):
        header_size = next(tensor.offset for tensor in tensors if tensor.file is file)
        with closing(file.open()) as reader:
            for piece in own:
                if piece.start == header_size:
                    reader.read(header_size)  # a download's checksum covers the header too
                reader.seek(piece.start)
                yield piece, reader.read(piece.size)


def _quantise(piece: _Piece, data: bytes) -> bytes:
    rows = piece.tensor.values(data)
    if piece.tensor.name.endswith(("q_proj.weight", "k_proj.weight")):
        # A piece is one head. Transformers rotates its halves together, and llama.cpp neighbours.
        rows = rows.reshape(2, -1, rows.shape[1]).swapaxes(0, 1).reshape(rows.shape)
    return gguf.quantize(rows, piece.quant).tobytes()


def _header(
    folder: Path, config: Config, vocabulary: Vocabulary, quants: dict[Tensor, Quant]
) -> bytes:
    # The three families name their tensors as Llama does.
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    writer = gguf.GGUFWriter(folder / "header", config.model_type)
    _describe(writer, config, vocabulary)
    for tensor, quant in quants.items():
        name = names.get_name(tensor.name, try_suffixes=(".weight",))
        if name is None:
            raise Unusable(
                gettext_noop("This model has an unknown tensor, %(name)s."),
                {"name": tensor.name},
                cause=USE_GGUF,
            )
        shape = gguf.quant_shape_to_byte_shape(tensor.shape, quant)
        writer.add_tensor_info(name, shape, np.dtype(np.uint8), math.prod(shape), quant)
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
    finally:
        writer.close()
    return (folder / "header").read_bytes()


def _describe(writer: gguf.GGUFWriter, config: Config, vocabulary: Vocabulary) -> None:
    writer.add_block_count(config.num_hidden_layers)
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_rope_freq_base(config.rope_theta)
    if config.model_type == "granite":
        writer.add_attention_scale(config.attention_multiplier)
        writer.add_embedding_scale(config.embedding_multiplier)
        writer.add_residual_scale(config.residual_multiplier)
        writer.add_logit_scale(config.logits_scaling)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(FAMILIES[config.model_type].pre_tokenizer)
    writer.add_token_list(vocabulary.tokens)
    writer.add_token_merges(vocabulary.merges)
    kinds = {True: gguf.TokenType.CONTROL, False: gguf.TokenType.USER_DEFINED}
    added = {number: kinds[is_control] for number, is_control in vocabulary.added.items()}
    writer.add_token_types([added.get(n, gguf.TokenType.NORMAL) for n in range(config.vocab_size)])
    writer.add_bos_token_id(config.bos_token_id)
    writer.add_eos_token_id(config.eos_token_id)
    writer.add_add_bos_token(False)
    writer.add_chat_template((_TEMPLATES / f"{config.model_type}.jinja").read_text("utf-8"))
