import pytest

from tests.core.embedded import tiny
from verifier.core.embedded.source import Unusable, locate


@pytest.mark.parametrize("text", ["SmolLM2", "./no/such", "a/b/c", "a/../b", "models/gone.gguf"])
def test_a_missing_path_is_not_taken_for_a_hub_id(text, models):
    with pytest.raises(Unusable, match="does not exist"):
        locate(text, models)


def test_a_folder_with_one_gguf_file_means_that_file(tiny_gguf, models):
    assert locate(str(tiny_gguf.parent), models).gguf == str(tiny_gguf)
    tiny_gguf.with_name("other.gguf").touch()
    with pytest.raises(Unusable, match="2 GGUF files"):
        locate(str(tiny_gguf.parent), models)


def test_new_weights_in_a_folder_are_converted_again(tmp_path, models):
    folder = tiny.save(tmp_path / "mine", tiny.files())
    before = locate(str(folder), models)
    assert locate(str(folder), models) == before
    tiny.save(folder, {"model.safetensors": tiny.safetensors(tiny.weights(), "F32")})
    assert locate(str(folder), models).gguf != before.gguf
