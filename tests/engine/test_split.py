import functools

import gguf
import pytest

import otherwords
import tiny_models


def test_a_split_model_loads_from_any_part_and_equals_the_whole(tiny, tmp_path, monkeypatch):
    expected = [record.logprob for record in tiny().score("Hello world")]
    monkeypatch.setattr(gguf, "GGUFWriter", functools.partial(gguf.GGUFWriter, split_max_tensors=8))
    tiny_models.random_llama(tmp_path / "split.gguf")
    parts = sorted(tmp_path.glob("split-*-of-*.gguf"))
    assert len(parts) > 2
    with otherwords.load(parts[1], threads=1) as model:
        assert [record.logprob for record in model.score("Hello world")] == pytest.approx(expected)
