"""Load an embedding model, and split text into chunks that fit it.

A model with an ONNX file runs with ONNX Runtime; any other through sentence-transformers.
"""

import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from indexing.config import DEFAULT_MODEL, Config
from indexing.embeddings import model_files
from indexing.embeddings.calibration import Encoding, measure
from indexing.embeddings.model_files import ModelUnavailableError, first_line
from indexing.embeddings.spec import (
    Calibration,
    ModelSpec,
    model_spec,
    with_prompts,
    with_saved_settings,
)
from indexing.index.catalog import escape_surrogates

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Vectors = NDArray[np.float32]

__all__ = [
    "CHUNK_SIZE",
    "Embedder",
    "Encoding",
    "ModelUnavailableError",
    "OnnxEmbedder",
    "chunk_spans",
    "load_embedder",
    "missing_library",
    "model_name",
    "normalised",
]

CHUNK_SIZE = 800  # characters: about 200 of the model's 256 tokens, in prose
MAX_CHUNKS = 1024
_BREAKS = ("\n\n", "\n", ". ", "。", "? ", "! ", ", ", " ")
_MAX_CHARACTERS = 4096  # more could only be cut off after it was tokenized
_loaded: dict[str, "Embedder"] = {}
_loading = threading.Lock()


class Embedder(ABC):
    """An embedding model."""

    def __init__(self, spec: ModelSpec) -> None:
        self.spec = spec
        self.name = spec.name

    @cached_property
    def calibration(self) -> Calibration:
        """The model's similarity scales: from its spec, or else measured now."""
        return self.spec.calibration or measure(self.encode)

    def embed(self, texts: Sequence[str]) -> "Vectors":
        """Return a unit vector for each text to be stored."""
        import numpy as np

        rows = [self._run(_plain(self.spec.passage_prefix + text))[0] for text in texts or [""]]
        return normalised(np.array(rows, np.float32)[: len(texts)])

    def encode(self, text: str, *, query: bool = False) -> Encoding:
        """Return the vectors of a passage or a query, without the prefix's or special tokens."""
        prefix = self.spec.query_prefix if query else self.spec.passage_prefix
        vector, tokens, rows = self._run(_plain(prefix + text))
        own = slice(1 + len(self.tokens(prefix.strip())), -1)
        return Encoding(normalised(vector), tokens[own], normalised(rows[own]).astype("float16"))

    def tokens(self, text: str) -> list[int]:
        """Return a text's own token ids."""
        return self._tokenize(_plain(text))[1:-1] if text else []

    @abstractmethod
    def _tokenize(self, text: str) -> list[int]:
        """Return a text's token ids, truncated, including the start and end tokens."""

    @abstractmethod
    def _run(self, text: str) -> "tuple[Vectors, list[int], Vectors]":
        """Return a text's pooled vector, its token ids and each token's vector."""


def model_name(config: Config) -> str:
    """Return the configured model's name, expanding the default model's short form."""
    name = config.embedding.model
    return DEFAULT_MODEL if name == DEFAULT_MODEL.partition("/")[2] else name


def missing_library(config: Config) -> str | None:
    """Return why the configured model cannot run with the installed libraries, if it cannot."""
    needed = ["numpy", "sqlite_vec", "tokenizers"]
    if model_name(config) == DEFAULT_MODEL or not find_spec("sentence_transformers"):
        needed.append("onnxruntime")
    missing = [name.replace("_", "-") for name in needed if not find_spec(name)]
    return f"it needs {' and '.join(missing)}, which this installation lacks" if missing else None


def load_embedder(config: Config, *, download: bool) -> Embedder:
    """Return the configured model, loaded once per process, or raise ModelUnavailableError."""
    if not config.embedding.enabled:
        raise ModelUnavailableError("embedding is turned off in the config (embedding.enabled)")
    name = model_name(config)
    if name not in _loaded:
        if reason := missing_library(config):
            raise ModelUnavailableError(f"search by meaning is off: {reason}")
        spec = model_spec(name)
        # Fetched outside the lock, so that a search never waits for a download.
        if download and not model_files.cached_files(spec):
            _download(spec)
        with _loading:
            if name not in _loaded:
                _loaded[name] = _load(spec, download)
    return _loaded[name]


def _download(spec: ModelSpec) -> None:
    """Fetch the model's ONNX files. Only the default model is sure to have any."""
    if spec.name == DEFAULT_MODEL:
        model_files.download_files(spec)
    elif not os.path.exists(spec.repository) and find_spec("onnxruntime"):
        with suppress(ModelUnavailableError):
            model_files.download_files(spec)


def _load(spec: ModelSpec, download: bool) -> Embedder:
    files = model_files.cached_files(spec) if find_spec("onnxruntime") else None
    if files is None and spec.name == DEFAULT_MODEL:
        raise ModelUnavailableError(
            f"the embedding model {DEFAULT_MODEL} is not downloaded; `lmem index --vectors` gets it"
        )
    if files is None:
        return SentenceTransformerEmbedder(spec, download)
    try:
        return OnnxEmbedder(spec, *files)
    except ModelUnavailableError:
        if not download or os.path.exists(spec.repository):
            raise
        return OnnxEmbedder(spec, *model_files.download_files(spec, again=True))


class OnnxEmbedder(Embedder):
    """A model run with ONNX Runtime, whose first output is a vector for each token."""

    def __init__(self, spec: ModelSpec, network: str, tokenizer: str) -> None:
        super().__init__(with_saved_settings(spec, os.path.dirname(tokenizer)))
        try:
            import onnxruntime

            onnxruntime.disable_telemetry_events()
            options = onnxruntime.SessionOptions()
            options.log_severity_level = 4
            # Texts are run one at a time, which more threads barely speed up.
            options.intra_op_num_threads = 1
            self._session = onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"])
            self._tokenizer = _tokenizer(tokenizer)
            self._inputs = [one.name for one in self._session.get_inputs()]
            if self._run("a")[2].ndim != 2:
                raise ValueError("its first output is not a vector for each token")
        except Exception as error:  # noqa: BLE001 - both libraries raise bare Exceptions
            reason = first_line(error)
            raise ModelUnavailableError(
                f"cannot load the embedding model {network}: {reason}"
            ) from None

    def _tokenize(self, text: str) -> list[int]:
        tokens = list(self._tokenizer.encode(text).ids)
        del tokens[self.spec.max_tokens - 1 : -1]
        return tokens

    def _run(self, text: str) -> "tuple[Vectors, list[int], Vectors]":
        # The network picks its int8 scales from its whole input, so in a batch a text's vector
        # would depend on the others. Alone, it is repeatable, and no time is spent on padding.
        import numpy as np

        tokens = self._tokenize(text)
        ids = np.array([tokens], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        rows = self._session.run(None, {name: given[name] for name in self._inputs})[0][0]
        if self.spec.pooling == "mean":
            return rows.mean(axis=0), tokens, rows
        return rows[0 if self.spec.pooling == "first" else -1], tokens, rows


class SentenceTransformerEmbedder(Embedder):
    """A model without an ONNX file, by hub name or local path. Needs the `models` extra."""

    def __init__(self, spec: ModelSpec, download: bool) -> None:
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
        os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
        name, location = spec.name, spec.repository
        try:
            from sentence_transformers import SentenceTransformer
        except ImportError:
            raise ModelUnavailableError(
                f"found no ONNX file for the embedding model {name}, so it needs the "
                "sentence-transformers library; install lmem with its `models` extra"
            ) from None
        self._encoding = threading.Lock()  # its tokenizer cannot be shared between threads
        try:
            try:
                self._model = SentenceTransformer(location, local_files_only=True)
            except (OSError, ValueError, TypeError):
                if not download or os.path.exists(location):
                    raise
                model_files.check_hub(name)
                self._model = SentenceTransformer(location)
        except (OSError, ValueError, TypeError, RuntimeError, ImportError) as error:
            reason = first_line(error)
            raise ModelUnavailableError(
                f"cannot load the embedding model {name}: {reason}"
            ) from None
        super().__init__(with_prompts(spec, self._model.prompts))

    def embed(self, texts: Sequence[str]) -> "Vectors":
        import numpy as np

        plain = [_plain(self.spec.passage_prefix + text) for text in texts]
        with self._encoding:
            rows = self._model.encode(plain or [""], prompt="", show_progress_bar=False)
        return normalised(np.asarray(rows, np.float32)[: len(texts)])

    def _tokenize(self, text: str) -> list[int]:
        with self._encoding:
            return list(self._model.tokenizer(text, truncation=True)["input_ids"])

    def _run(self, text: str) -> "tuple[Vectors, list[int], Vectors]":
        with self._encoding:
            (out,) = self._model.encode(
                [text], prompt="", output_value=None, show_progress_bar=False
            )
        vector, rows = (
            out[name].float().cpu().numpy() for name in ("sentence_embedding", "token_embeddings")
        )
        return vector, out["input_ids"].tolist(), rows


def _plain(text: str) -> str:
    return escape_surrogates(text[:_MAX_CHARACTERS])


def normalised(rows: "Vectors") -> "Vectors":
    """Scale each row to unit length."""
    import numpy as np

    lengths = np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-12)
    return np.asarray(rows / lengths, np.float32)


def chunk_spans(text: str) -> list[tuple[int, int]]:
    """Return the spans of non-blank chunks, each cut at the best separator in its second half."""
    spans: list[tuple[int, int]] = []
    start = 0
    while start < len(text) and len(spans) < MAX_CHUNKS:
        end = min(start + _chunk_length(text[start : start + CHUNK_SIZE]), len(text))
        if end < len(text):
            breaks = (
                (text.rfind(separator, (start + end) // 2, end), separator) for separator in _BREAKS
            )
            end = next(
                (location + len(separator) for location, separator in breaks if location >= 0), end
            )
        if not text[start:end].isspace():
            spans.append((start, end))
        start = end
    return spans


def _chunk_length(ahead: str) -> int:
    """Return a length in characters; shorter for non-Latin text, which needs more tokens."""
    return CHUNK_SIZE * len(ahead) // len(ahead.encode("utf-8", "surrogatepass"))


def _tokenizer(path: str) -> Any:
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(path)
    if hasattr(tokenizer, "compile"):  # tokenizers 1.0 and later
        tokenizer.padding = tokenizer.truncation = None
        return tokenizer.compile()
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer
