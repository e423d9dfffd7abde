"""The sampler's stages, for callers who compose their own."""

from otherwords.sampling.candidates import Candidates
from otherwords.sampling.stages import LogitBias, MinP, Penalties, Stage, Temperature, TopK, TopP

__all__ = ["Candidates", "LogitBias", "MinP", "Penalties", "Stage", "Temperature", "TopK", "TopP"]
