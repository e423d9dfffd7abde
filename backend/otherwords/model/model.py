"""A loaded model, and what a program can ask of it."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self, Unpack

from otherwords.engine.protocol import DEFAULT_CONTEXT, Engine, EngineOptions, Request
from otherwords.errors import OtherwordsError
from otherwords.model.choices import LOW_COVERAGE, Answers, Choices, spellings, weigh
from otherwords.model.opening import open_engine
from otherwords.model.options import Options, with_options
from otherwords.model.reply import Reply
from otherwords.model.score import Score
from otherwords.progress import TerminalProgress, quietly
from otherwords.prompts import reasoning
from otherwords.prompts.answers import chat_answer, raw_answer, text_to_score
from otherwords.prompts.chat import Chat, chat_prompt
from otherwords.prompts.messages import read_messages
from otherwords.prompts.text import check_text, dropped_warning, prompt_ids, raw_prompt
from otherwords.sources import DEFAULT_MODEL

Messages = str | Sequence[Mapping[str, Any]]


def load(
    model: str | os.PathLike[str] = DEFAULT_MODEL,
    *,
    context: int = DEFAULT_CONTEXT,
    threads: int | None = None,
    gpu_layers: int | None = None,
    progress: bool = True,
) -> "Model":
    """Load a GGUF file, a model folder or `owner/repo` from Hugging Face, or use a server's URL.

    Downloading and converting report to standard error, unless `progress` is false.
    """
    options = EngineOptions(context, threads, gpu_layers)

    def in_process(path: Path) -> Engine:
        from otherwords.engine.llama import LocalEngine  # Loads native libraries.

        return LocalEngine(path, os.fspath(model), options)

    with TerminalProgress() as terminal:
        return Model(open_engine(model, in_process, terminal if progress else quietly))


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

    @property
    def template(self) -> str | None:
        """The model's own chat template, if it has one."""
        return self._engine.info.template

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
        return Reply(self._engine, request, lead=prompt.lead, chat=chat)

    def complete(self, prompt: str | Iterable[int], **options: Unpack[Options]) -> Reply:
        """Go on from raw text, or from exactly these token ids."""
        ids = prompt_ids(self._engine, prompt)
        if isinstance(prompt, str):
            self._warn_of_dropped(prompt, ids)
        return Reply(self._engine, with_options(Request(ids), options))

    def score(
        self,
        text: str | Iterable[int],
        *,
        messages: Messages | None = None,
        thinking: bool | None = None,
        top_n: int = 10,
    ) -> Score:
        """Give each token of a text its probability: as raw text, or as the reply to `messages`."""
        if messages is None:
            chat, prompt = None, text_to_score(self._engine, text)
        else:
            turns, start = read_messages(messages)
            if start:
                raise OtherwordsError(
                    "messages ends with a reply; leave that out, and give it as the text",
                    field="messages",
                )
            chat = Chat(turns, check_text(text, "text"), None, thinking)
            prompt = chat_prompt(self._engine, chat)
        if isinstance(text, str):
            self._warn_of_dropped(text, prompt.start)
        return Score(self._engine, prompt, top_n, chat)

    def choices(
        self,
        prompt: Messages,
        answers: Answers,
        *,
        raw: bool = False,
        pool: bool = False,
        thinking: bool | None = None,
    ) -> Choices:
        """The probability that the reply starts with each answer.

        A text is a chat message, unless `raw` is set or the model has no template. `answers` may
        map each answer to its spellings; `pool` adds other cases, and a leading space.
        """
        engine, forms = self._engine, spellings(answers, pool=pool)
        if raw or (isinstance(prompt, str) and not self.template):
            text = check_text(prompt, "prompt")
            result = weigh(engine, forms, lambda form: raw_answer(engine, text, form))
            cause = "check their case and leading spaces, or pass pool=True"
        else:
            turns, start = read_messages(prompt)
            chat = Chat(turns, start, None, thinking)
            result = weigh(engine, forms, lambda form: chat_answer(engine, chat, form))
            cause = "ask for the answer alone, or pass pool=True"
            if reasoning.can_think(self.template) and thinking is not False:
                cause = "this model wants to think first, so pass thinking=False"
        if result.coverage < LOW_COVERAGE:
            # The same words each time, so that Python shows the warning once in a loop.
            problem = f"the answers cover under {LOW_COVERAGE:.0%} of the model's probability"
            warnings.warn(f"{problem}; {cause}", stacklevel=2)
        return result

    def tokenize(self, text: str) -> list[int]:
        """The ids that `complete` would read for this text, with BOS if the model expects it."""
        ids = raw_prompt(self._engine, text)
        self._warn_of_dropped(text, ids)
        return list(ids)

    def _warn_of_dropped(self, text: str, ids: Sequence[int]) -> None:
        if warning := dropped_warning(self._engine.info.vocabulary, text, ids):
            warnings.warn(warning, stacklevel=3)
