import json

import gguf
import numpy as np
import pytest

from tests.core.embedded import tiny
from verifier.core.embedded.source import Unusable


def converted(tmp_path, files):
    tensors = gguf.GGUFReader(tiny.converted(tmp_path, files)).tensors
    return {tensor.name: gguf.dequantize(tensor.data, tensor.tensor_type) for tensor in tensors}


@pytest.mark.parametrize("dtype", ["BF16", "F16", "F32"])
def test_weights_keep_their_values_and_rotated_rows_are_interleaved(tmp_path, dtype):
    weights = tiny.weights()
    result = converted(
        tmp_path, tiny.files() | {"model.safetensors": tiny.safetensors(weights, dtype)}
    )
    values, queries = (weights[f"model.layers.0.self_attn.{n}_proj.weight"] for n in "vq")
    assert np.allclose(result["blk.0.attn_v.weight"], values, atol=0.005)
    rows = result["blk.0.attn_q.weight"][[0, 1, 2, 3, 32, 33]]
    assert np.allclose(rows, queries[[0, 16, 1, 17, 32, 48]], atol=0.005)


def test_weights_may_be_split_over_files(tmp_path):
    files, weights = tiny.files(), list(tiny.weights().items())
    files["model.safetensors"] = tiny.safetensors(dict(weights[:4]))
    files["model-2.safetensors"] = tiny.safetensors(dict(weights[4:]))
    assert len(converted(tmp_path, files)) == len(weights)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (tiny.files(model_type="gemma"), "architecture is gemma"),
        (tiny.files(rope_scaling={"factor": 8}), "rope_scaling"),
        (tiny.files(rope_parameters={"rope_type": "yarn"}), "rope_type"),
        ({"tokenizer.json": json.dumps({"pre_tokenizer": None}).encode()}, "kind of tokenizer"),
        ({"model.safetensors": tiny.safetensors(tiny.weights(), "I8")}, "stored as I8"),
        ({"model.safetensors": tiny.files()["model.safetensors"][:-1]}, "cut short"),
        ({"model.safetensors": b"version https://git-lfs"}, "cut short"),
        ({"x.safetensors": tiny.safetensors({"x.bias": np.ones(2, "f4")})}, "unknown tensor"),
    ],
)
def test_what_cannot_be_converted_faithfully_is_refused(tmp_path, change, message):
    with pytest.raises(Unusable, match=message):
        converted(tmp_path, tiny.files() | change)
