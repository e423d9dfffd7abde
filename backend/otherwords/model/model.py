"""A loaded model, and what a program can ask of it."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self, Unpack

from otherwords.engine.protocol import DEFAULT_CONTEXT, Engine, EngineOptions, Request
from otherwords.model.options import Options, with_options
from otherwords.model.reply import Reply
from otherwords.progress import TerminalProgress, quietly
from otherwords.prompts.chat import Chat, chat_prompt
from otherwords.prompts.messages import read_messages
from otherwords.prompts.text import dropped_warning, prompt_ids
from otherwords.sources import DEFAULT_MODEL, resolve

Messages = str | Sequence[Mapping[str, Any]]


def load(
    model: str | os.PathLike[str] = DEFAULT_MODEL,
    *,
    context: int = DEFAULT_CONTEXT,
    threads: int | None = None,
    gpu_layers: int | None = None,
    progress: bool = True,
) -> "Model":
    """Load a GGUF file, a model folder, or `owner/repo` from Hugging Face.

    Downloading and converting report to standard error, unless `progress` is false.
    """
    from otherwords.engine.llama import LocalEngine  # Loads native libraries.

    options = EngineOptions(context, threads, gpu_layers)
    with TerminalProgress() as terminal:
        path = resolve(model, terminal if progress else quietly)
    return Model(LocalEngine(path, os.fspath(model), options))


class Model:
    """Safe to use from many threads or tasks. Replies that overlap are decoded in one batch."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        info = self._engine.info
        return f"<Model {info.name}, {info.precision} on {info.device}, context {info.context:,}>"

    def close(self) -> None:
        """Cancel the replies under way, and free the model's memory."""
        self._engine.close()

    def chat(
        self,
        messages: Messages,
        *,
        template: str | None = None,
        thinking: bool | None = None,
        template_variables: Mapping[str, Any] | None = None,
        **options: Unpack[Options],
    ) -> Reply:
        """Reply to a message, or to a list of them. A last assistant message starts the reply."""
        turns, start = read_messages(messages)
        chat = Chat(turns, start, template, thinking, template_variables or {})
        prompt = chat_prompt(self._engine, chat)
        written = "".join(turn.content for turn in turns if isinstance(turn.content, str))
        self._warn_of_dropped(written + start, prompt.ids + prompt.start)
        request = with_options(Request(prompt.ids, prompt.start), options)
        return Reply(self._engine, request, lead=prompt.lead)

    def complete(self, prompt: str | Iterable[int], **options: Unpack[Options]) -> Reply:
        """Go on from raw text, or from exactly these token ids."""
        ids = prompt_ids(self._engine, prompt)
        if isinstance(prompt, str):
            self._warn_of_dropped(prompt, ids)
        return Reply(self._engine, with_options(Request(ids), options))

    def _warn_of_dropped(self, text: str, ids: Sequence[int]) -> None:
        if warning := dropped_warning(self._engine.info.vocabulary, text, ids):
            warnings.warn(warning, stacklevel=3)
