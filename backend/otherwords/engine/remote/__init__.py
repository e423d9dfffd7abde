"""The engine for a model that llama-server or vLLM runs."""

from otherwords.engine.remote.address import is_server, without_credentials
from otherwords.engine.remote.client import RemoteEngine

__all__ = ["RemoteEngine", "is_server", "without_credentials"]
