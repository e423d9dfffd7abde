import httpx
import openai
import pytest

import tiny_models
from harness import chain
from running import App

EMOJI = [bytes([byte]) for byte in "😀".encode()]
# A chat says "Hi 😀 DEX DEFG!" and ends its turn. Raw prompts enter the other scripts.
SCRIPT = {
    **chain("\n", "Hi", " ", *EMOJI, " DE", "X", " D", "EF", "G!", "<|im_end|>"),
    **chain("1", "2", "<|im_start|>", "3", "<|im_end|>"),
    "?": {"a": 0.5, b"a": 0.3, "b": 0.2},
    "~": {"~": 0.6, "^": 0.4},
    "^": {"~": 0.6, "^": 0.4},
}


def client_of(app):
    return openai.OpenAI(base_url=f"{app.url}/v1", api_key="unused", max_retries=0)


@pytest.fixture(scope="session")
def client(app):
    with client_of(app) as opened:
        yield opened


@pytest.fixture(scope="session")
def web(app):
    with httpx.Client(base_url=app.url, timeout=120) as opened:
        yield opened


@pytest.fixture(scope="session")
def script_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("api") / "script.gguf"
    template = "{{ greeting }}" + tiny_models.CHATML
    return tiny_models.scripted_llama(path, SCRIPT, template=template, context=4096)


@pytest.fixture(scope="session")
def script_app(script_file):
    with App("--no-ui", "--threads", 1, model=script_file) as running:
        yield running.ready()
        assert "Traceback" not in running.output, running.output


@pytest.fixture(scope="session")
def script_client(script_app):
    with client_of(script_app) as opened:
        yield opened


@pytest.fixture(scope="session")
def script_web(script_app):
    with httpx.Client(base_url=script_app.url, timeout=120) as opened:
        yield opened
