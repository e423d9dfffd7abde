"""The local engine in a process of its own, where a crash in native code harms nothing else."""

from otherwords.engine.worker.client import WorkerEngine

__all__ = ["WorkerEngine"]
