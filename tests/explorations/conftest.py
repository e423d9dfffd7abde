import pytest

import otherwords
import tiny_models


@pytest.fixture(scope="module")
def random_model(tmp_path_factory):
    """It writes any token, so its replies are full of control tokens and parts of characters."""
    path = tmp_path_factory.mktemp("model") / "tiny.gguf"
    with otherwords.load(
        tiny_models.random_llama(path, template=tiny_models.CHATML), context=1024, threads=1
    ) as loaded:
        yield loaded
