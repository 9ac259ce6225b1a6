"""A SmolLM2-shaped checkpoint with random weights, small enough to convert and load at once."""

import json

import numpy as np

from verifier.core.embedded.convert import convert, local_weights

WIDTH, HEADS = 64, 2
SPECIAL = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
_PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
TOKENS = [*SPECIAL, *map(chr, _PRINTABLE), *map(chr, range(256, 512 - len(_PRINTABLE))), "th"]
CONFIG = {
    "model_type": "llama",
    "hidden_size": WIDTH,
    "intermediate_size": WIDTH,
    "num_hidden_layers": 1,
    "num_attention_heads": HEADS,
    "num_key_value_heads": HEADS,
    "max_position_embeddings": 8192,
    "rms_norm_eps": 1e-5,
    "rope_theta": 10000,
    "vocab_size": len(TOKENS),
    "bos_token_id": 1,
    "eos_token_id": 2,
}
TOKENIZER = {
    "added_tokens": [{"id": i, "content": t, "special": True} for i, t in enumerate(SPECIAL)],
    "pre_tokenizer": {"pretokenizers": [{"type": "Digits"}, {"type": "ByteLevel"}]},
    "model": {"vocab": {token: i for i, token in enumerate(TOKENS)}, "merges": [["t", "h"]]},
}


def weights(seed=0):
    shapes = {"embed_tokens": (len(TOKENS), WIDTH), "norm": (WIDTH,)}
    shapes |= {f"layers.0.{n}_layernorm": (WIDTH,) for n in ("input", "post_attention")}
    shapes |= {f"layers.0.self_attn.{n}_proj": (WIDTH, WIDTH) for n in "qkvo"}
    shapes |= {f"layers.0.mlp.{n}_proj": (WIDTH, WIDTH) for n in ("gate", "up", "down")}
    random = np.random.default_rng(seed)
    values = {f"model.{n}.weight": random.normal(0, 0.1, shape) for n, shape in shapes.items()}
    values["model.embed_tokens.weight"][128:] = 0  # unlikely to be sampled: they are not ASCII
    return {name: value.astype(np.float32) for name, value in values.items()}


def safetensors(tensors, dtype="BF16"):
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for name, value in tensors.items():
        halves = (value.view(np.uint32) >> 16).astype("<u2")
        raw = {"F32": value, "F16": value.astype("<f2")}.get(dtype, halves).tobytes()
        offsets = [len(data), len(data) + len(raw)]
        header[name] = {"dtype": dtype, "shape": value.shape, "data_offsets": offsets}
        data += raw
    encoded = json.dumps(header).encode()
    return len(encoded).to_bytes(8, "little") + encoded + data


def files(**config):
    return {
        "config.json": json.dumps(CONFIG | config).encode(),
        "tokenizer.json": json.dumps(TOKENIZER).encode(),
        "model.safetensors": safetensors(weights()),
    }


def save(folder, contents):
    folder.mkdir(exist_ok=True)
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    return folder


def converted(folder, contents):
    checkpoint = save(folder / "checkpoint", contents)
    return convert(checkpoint, local_weights(checkpoint), folder, lambda done, total: None)
