"""The flags that commands share. Each can also be set in the environment."""

import argparse
import os
from typing import Any

from otherwords.engine.protocol import DEFAULT_CONTEXT, EngineOptions
from otherwords.sources import DEFAULT_MODEL


def add_flag(
    parser: argparse.ArgumentParser,
    flag: str,
    purpose: str,
    default: object = None,
    **keywords: Any,
) -> None:
    """Add `--some-flag`, which falls back on OTHERWORDS_SOME_FLAG and then on `default`."""
    variable = f"OTHERWORDS_{flag.removeprefix('--').replace('-', '_').upper()}"
    usual = "" if default is None else f" (default: {default})"
    parser.add_argument(
        flag, default=os.environ.get(variable) or default, help=purpose + usual, **keywords
    )


def add_model_flags(parser: argparse.ArgumentParser) -> None:
    add_flag(parser, "--model", "a GGUF file, a model folder or owner/repo[:Q8_0]", DEFAULT_MODEL)
    number = {"type": int, "metavar": "N"}
    add_flag(parser, "--context", "tokens in the shared cache", DEFAULT_CONTEXT, **number)
    add_flag(parser, "--threads", "CPU threads (default: the usable cores)", **number)
    add_flag(parser, "--gpu-layers", "layers to put on a GPU (default: all)", **number)


def engine_options(arguments: argparse.Namespace) -> EngineOptions:
    return EngineOptions(arguments.context, arguments.threads, arguments.gpu_layers)
