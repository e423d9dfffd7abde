"""A loaded GGUF file: its weights, tokenizer and description."""

import ctypes
import mmap
import os
import re
import struct
import threading
from collections.abc import Sequence
from pathlib import Path

import llama_cpp
import numpy as np

from otherwords.engine.llama import log
from otherwords.engine.vocabulary import Vocabulary, ordinary_ids
from otherwords.errors import OtherwordsError
from otherwords.progress import OnProgress, Progress, quietly
from otherwords.sampling.distribution import Ids

_MARKUP = llama_cpp.LLAMA_TOKEN_ATTR_CONTROL | llama_cpp.LLAMA_TOKEN_ATTR_UNKNOWN
_ALL_LAYERS = 10_000

_KEY = b"tokenizer.ggml.token_type"
_ARRAY, _INT32, _CONTROL = 9, 5, 3
# Many times the largest header. A file without the key must not be read to its end.
_SEARCHED = 2**27


class Weights:
    """Owns a `llama_model`."""

    def __init__(
        self,
        path: Path,
        gpu_layers: int | None = None,
        on_progress: OnProgress = quietly,
        *,
        vocabulary_only: bool = False,
        repack: bool = False,
    ) -> None:
        """With `repack`, quantised weights may be copied into a layout that has quicker kernels."""

        def report(fraction: float, _: ctypes.c_void_p) -> bool:
            on_progress(Progress("Loading the model", fraction))
            return True

        log.listen()
        params = llama_cpp.llama_model_default_params()
        params.vocab_only = vocabulary_only
        params.n_gpu_layers = _ALL_LAYERS if gpu_layers in (None, -1) else gpu_layers
        params.use_extra_bufts = self.repacked = repack
        params.progress_callback = llama_cpp.llama_progress_callback(report)
        model = llama_cpp.llama_model_load_from_file(os.fsencode(path), params)
        if not model:
            raise OtherwordsError(
                f"llama.cpp could not load {path.name}: {log.cause()}; if the file is whole, "
                "it may need a newer llama-cpp-python, or fewer --gpu-layers",
                field="model",
            )
        self.model = model
        self._path = path
        self._vocabulary: Vocabulary | None = None
        vocab = llama_cpp.llama_model_get_vocab(model)
        assert vocab  # Every model has one, if only an empty one.
        self._vocab = vocab
        self._lock = threading.Lock()
        self._closed = False
        self.device = describe_device(log.lines())

    @property
    def architecture(self) -> str:
        return self._metadata("general.architecture")

    @property
    def layers(self) -> int:
        return int(llama_cpp.llama_model_n_layer(self.model))

    @property
    def parameters(self) -> int:
        return int(llama_cpp.llama_model_n_params(self.model))

    @property
    def width(self) -> int:
        """How many numbers pass from one layer to the next, for each token."""
        return int(llama_cpp.llama_model_n_embd(self.model))

    @property
    def recurrent(self) -> bool:
        """Whether some of the model's memory is a state, which cannot be cut short."""
        return bool(
            llama_cpp.llama_model_is_recurrent(self.model)
            or llama_cpp.llama_model_is_hybrid(self.model)
        )

    @property
    def sliding(self) -> bool:
        """Whether some layers attend only to a window of the latest tokens."""
        return bool(llama_cpp.llama_model_n_swa(self.model) > 0)

    @property
    def experts(self) -> int:
        return int(self._metadata(f"{self.architecture}.expert_count") or 0)

    @property
    def predicts_next_token(self) -> bool:
        """False for embedding, encoder-decoder and diffusion models."""
        return (
            llama_cpp.llama_model_has_decoder(self.model)
            and not llama_cpp.llama_model_has_encoder(self.model)
            and not llama_cpp.llama_model_is_diffusion(self.model)
            and self._metadata(f"{self.architecture}.attention.causal") != "false"
            and llama_cpp.llama_vocab_type(self._vocab) != llama_cpp.LLAMA_VOCAB_TYPE_NONE
        )

    @property
    def trained_context(self) -> int:
        return int(llama_cpp.llama_model_n_ctx_train(self.model))

    @property
    def unscaled_context(self) -> int:
        """In a larger context than this, llama.cpp may scale positions otherwise. 0 if never."""
        return int(self._metadata(f"{self.architecture}.rope.scaling.original_context_length") or 0)

    @property
    def template(self) -> str | None:
        source = llama_cpp.llama_model_chat_template(self.model, None)
        return source.decode(errors="replace") if source else None

    @property
    def precision(self) -> str:
        """Such as "F16" or "Q4_K - Medium"."""
        name = llama_cpp.llama_ftype_name(llama_cpp.llama_model_ftype(self.model)) or b"unknown"
        return re.sub(r"\(guessed\)|^all ", "", name.decode().replace("(guessed) ", "")).strip()

    @property
    def quantised(self) -> bool:
        return self.precision not in ("F32", "F16", "BF16")

    def tokenize(self, text: str, *, controls: bool = False) -> list[int]:
        """The ids of `text`, with no BOS. Without `controls`, their names stay text."""
        ids = self._tokenize(text, controls=controls)
        if controls:
            return ids
        return ordinary_ids(
            self.read_vocabulary(), lambda parts: [*map(self._tokenize, parts)], text, ids
        )

    def _tokenize(self, text: str, *, controls: bool = False) -> list[int]:
        data = text.encode()
        room = len(data) + 8
        with self._lock:
            if self._closed:
                raise OtherwordsError("the model is closed; load it again")
            while True:
                ids = (llama_cpp.llama_token * room)()
                count = llama_cpp.llama_tokenize(
                    self._vocab, data, len(data), ids, room, False, controls
                )
                if count >= 0:
                    return list(ids[:count])
                room = -count

    def read_vocabulary(self) -> Vocabulary:
        """Copy out every token, once."""
        if self._vocabulary is None:
            self._vocabulary = self._read_vocabulary()
        return self._vocabulary

    def _read_vocabulary(self) -> Vocabulary:
        vocab = self._vocab
        ids = range(llama_cpp.llama_vocab_n_tokens(vocab))
        attributes = [llama_cpp.llama_vocab_get_attr(vocab, token) for token in ids]

        def having(attribute: int) -> frozenset[int]:
            return frozenset(token for token in ids if attributes[token] & attribute)

        def optional(token: int) -> int | None:
            return token if token in ids else None

        pieces = [self._piece(token) for token in ids]
        enders = frozenset(token for token in ids if llama_cpp.llama_vocab_is_eog(vocab, token))
        return Vocabulary(
            pieces=pieces,
            controls=having(_MARKUP) | marked_as_control(self._path, len(ids)) | enders,
            enders=enders,
            bos=optional(llama_cpp.llama_vocab_bos(vocab)),
            eos=optional(llama_cpp.llama_vocab_eos(vocab)),
            adds_bos=llama_cpp.llama_vocab_get_add_bos(vocab),
            adds_space=b"".join(pieces[token] for token in self._tokenize("a")) == b" a",
            strip_before=having(llama_cpp.LLAMA_TOKEN_ATTR_LSTRIP),
            strip_after=having(llama_cpp.LLAMA_TOKEN_ATTR_RSTRIP),
            suppressed=self._suppressed(),
        )

    def close(self) -> None:
        with self._lock:
            if not self._closed:
                self._closed = True
                llama_cpp.llama_model_free(self.model)

    def _suppressed(self) -> Ids | None:
        count = ctypes.c_int32()
        ids = llama_cpp.llama_vocab_get_suppress_tokens(self._vocab, ctypes.pointer(count))
        return np.array(ids[: count.value], np.intp) if ids and count.value else None

    def _piece(self, token: int, room: int = 64) -> bytes:
        buffer = ctypes.create_string_buffer(room)
        length = llama_cpp.llama_token_to_piece(
            self._vocab, llama_cpp.llama_token(token), buffer, room, 0, True
        )
        return self._piece(token, -length) if length < 0 else buffer.raw[:length]

    def _metadata(self, key: str) -> str:
        buffer = ctypes.create_string_buffer(256)
        llama_cpp.llama_model_meta_val_str(self.model, key.encode(), buffer, len(buffer))
        return buffer.value.decode(errors="replace")


def describe_device(load_log: Sequence[str]) -> str:
    """Where llama.cpp says that it put the layers."""
    text = "\n".join(load_log)
    offloaded = re.search(r"offloaded ([1-9]\d*)/(\d+) layers to GPU", text)
    names = re.findall(r"using device \S+ \((.+?)\)(?: \(| - )", text)
    if not offloaded or not names:
        return "CPU"
    gpus = " + ".join(names)
    on_gpu, total = offloaded.groups()
    return gpus if on_gpu == total else f"{gpus} ({on_gpu} of {total} layers)"


def tokenize_with(path: Path, texts: Sequence[str]) -> list[list[int]]:
    """Tokenise with a GGUF's tokenizer alone, reading control tokens as such."""
    weights = Weights(path, vocabulary_only=True)
    try:
        return [weights.tokenize(text, controls=True) for text in texts]
    finally:
        weights.close()


def marked_as_control(path: Path, size: int) -> frozenset[int]:
    """The control tokens among the `size` tokens of a file that llama.cpp has loaded.

    llama.cpp gives some of them another type as it loads them, such as gpt-oss's `<|start|>`, and
    has no call that tells what the file said.
    """
    opening = struct.pack(f"<Q{len(_KEY)}sIIQ", len(_KEY), _KEY, _ARRAY, _INT32, size)
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if (found := data.find(opening, 0, _SEARCHED)) < 0:
            return frozenset()
        start = found + len(opening)
        types = np.frombuffer(data[start : start + 4 * size], "<i4")
    return frozenset(np.flatnonzero(types == _CONTROL).tolist())
