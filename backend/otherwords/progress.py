"""Reports from slow work: downloading, converting and loading a model."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    """What is being done, such as "Downloading model.safetensors", and how far it is."""

    task: str
    fraction: float | None = None


OnProgress = Callable[[Progress], None]


def quietly(progress: Progress) -> None:
    """Discard a report."""
