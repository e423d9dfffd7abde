"""One conversion from start to end: understand, write, check."""

from pathlib import Path

from otherwords.progress import OnProgress, Progress
from otherwords.sources import disk
from otherwords.sources.convert import checkpoint, gpt2, llama, safetensors, tokenizer_check, writer
from otherwords.sources.convert.config import Config
from otherwords.sources.convert.layout import Layout, Weight, match_weights
from otherwords.sources.convert.refusal import UnconvertibleError
from otherwords.sources.convert.vocabulary import Vocabulary, read_vocabulary

_ARCHITECTURES = {"llama": llama.layout, "gpt2": gpt2.layout}


def understand(folder: Path) -> tuple[Layout, Vocabulary]:
    """What the GGUF must hold, judging by everything but the weights."""
    if not (folder / "config.json").is_file():
        raise UnconvertibleError("it has no config.json")
    values = disk.read_json(folder / "config.json")
    config = Config(values)
    kind = config.take("model_type")
    if not isinstance(kind, str) or kind not in _ARCHITECTURES:
        raise UnconvertibleError(
            f"its architecture is {kind or 'not stated'}, and only llama and gpt2 are converted"
        )
    layout = _ARCHITECTURES[kind](config)
    config.refuse_the_rest()
    return layout, read_vocabulary(folder, values, layout.vocabulary_size)


def find_weights(folder: Path, layout: Layout) -> list[tuple[Weight, safetensors.StoredTensor]]:
    """Where each of the layout's weights is stored."""
    paths = [folder / file for file in checkpoint.weight_files(folder)]
    return match_weights(layout, safetensors.read_tables(paths))


def convert(folder: Path, target: Path, name: str, precision: str, on_progress: OnProgress) -> None:
    """Write `target`. If this raises, the file is not to be used."""
    task = f"Converting {name} to {precision}"
    on_progress(Progress(task, 0.0))
    layout, vocabulary = understand(folder)
    weights = find_weights(folder, layout)
    model = writer.Model(name.rpartition("/")[2], layout, vocabulary, weights)
    writer.write(target, model, precision, lambda done: on_progress(Progress(task, done)))
    on_progress(Progress(f"Checking the tokenizer of {name}"))
    tokenizer_check.compare(target, vocabulary)
