"""Other tests trust the scripted model, so it is checked here without any of our own code."""

from contextlib import closing

import numpy as np
import pytest
from llama_cpp import Llama

from tiny_models import piece_id, scripted_llama


def test_the_scripted_model_gives_the_scripted_probabilities(tmp_path):
    script = {" Once": {" upon": 0.7, " more": 0.2, b"\xf0": 0.1}, " upon": {"</s>": 1.0}}
    path = scripted_llama(tmp_path / "scripted.gguf", script)

    llama = Llama(str(path), n_threads=1, n_threads_batch=1, logits_all=True, verbose=False)
    with closing(llama):
        llama.eval(llama.tokenize(b"Once upon a"))  # BOS, then one token a word.
        rows = np.exp(Llama.logits_to_logprobs(llama.scores[1:4]))

    expected = [script[" Once"], script[" upon"], {"<|im_end|>": 1.0}]
    for row, chances in zip(rows, expected, strict=True):
        found = {piece: row[piece_id(path, piece)] for piece in chances}
        assert found == pytest.approx(chances, abs=1e-5)
