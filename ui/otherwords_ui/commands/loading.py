"""Load the model that the flags name, for a command that runs once and ends."""

import argparse
import contextlib
from collections.abc import Iterator

import otherwords
from otherwords_ui.commands.flags import engine_options
from otherwords_ui.terminal.streams import plain_warnings, prepare_output


@contextlib.contextmanager
def loaded_model(arguments: argparse.Namespace, name: str = "") -> Iterator[otherwords.Model]:
    """`--model`, or the model called `name`. Leaving the block stops whatever it is doing."""
    options = engine_options(arguments)
    prepare_output()
    with (
        plain_warnings(),
        otherwords.load(
            name or arguments.model,
            context=options.context,
            threads=options.threads,
            gpu_layers=options.gpu_layers,
        ) as model,
    ):
        yield model
