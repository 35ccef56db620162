"""Load an embedding model, and split text into chunks that fit it.

The default model runs as int8 ONNX; any other runs through sentence-transformers.
"""

import os
import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol

from indexing.config import DEFAULT_MODEL, Config
from indexing.embeddings import model_files
from indexing.embeddings.model_files import ModelUnavailableError, first_line
from indexing.index.catalog import escape_surrogates

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Vectors = NDArray[np.float32]

__all__ = [
    "CHUNK_SIZE",
    "Embedder",
    "ModelUnavailableError",
    "OnnxEmbedder",
    "chunk_spans",
    "load_embedder",
    "model_name",
    "normalised",
]

CHUNK_SIZE = 800  # characters: about 200 of the model's 256 tokens, in prose
MAX_CHUNKS = 1024
_BREAKS = ("\n\n", "\n", ". ", "。", "? ", "! ", ", ", " ")
_MAX_TOKENS = 256
_MAX_CHARACTERS = 16 * _MAX_TOKENS  # more could only be cut off after it was tokenized
_loaded: dict[str, "Embedder"] = {}
_loading = threading.Lock()


class Embedder(Protocol):
    """An embedding model."""

    name: str

    def embed(self, texts: Sequence[str]) -> "Vectors":
        """Return a unit vector for each text."""


def model_name(config: Config) -> str:
    """Return the configured model's name, expanding the default model's short form."""
    name = config.embedding.model
    return DEFAULT_MODEL if name == DEFAULT_MODEL.partition("/")[2] else name


def load_embedder(config: Config, *, download: bool) -> Embedder:
    """Return the configured model, loaded once per process, or raise ModelUnavailableError."""
    if not config.embedding.enabled:
        raise ModelUnavailableError("embedding is turned off in the config (embedding.enabled)")
    name = model_name(config)
    if name not in _loaded:
        # Fetched outside the lock, so that a search never waits for a download.
        if name == DEFAULT_MODEL and download and not model_files.cached_files():
            model_files.download_files()
        with _loading:
            if name not in _loaded:
                default = name == DEFAULT_MODEL
                _loaded[name] = (
                    _default(download) if default else SentenceTransformerEmbedder(name, download)
                )
    return _loaded[name]


def _default(download: bool) -> Embedder:
    files = model_files.cached_files()
    if files is None:
        raise ModelUnavailableError(
            f"the embedding model {DEFAULT_MODEL} is not downloaded; `lmem index --vectors` gets it"
        )
    try:
        return OnnxEmbedder(*files)
    except ModelUnavailableError:
        if not download:
            raise
        return OnnxEmbedder(*model_files.download_files(again=True))


class OnnxEmbedder:
    """The default model, run with ONNX Runtime. It also gives per-token vectors."""

    name = DEFAULT_MODEL

    def __init__(self, network: str, tokenizer: str) -> None:
        try:
            import onnxruntime

            onnxruntime.disable_telemetry_events()
            options = onnxruntime.SessionOptions()
            options.log_severity_level = 4
            # Texts are run one at a time, which more threads barely speed up.
            options.intra_op_num_threads = 1
            self._session = onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"])
            self._tokenizer = _tokenizer(tokenizer)
        except Exception as error:  # noqa: BLE001 - both libraries raise bare Exceptions
            reason = first_line(error)
            raise ModelUnavailableError(
                f"cannot load the embedding model {network}: {reason}"
            ) from None
        self._width = int(self._session.get_outputs()[0].shape[-1])

    def embed(self, texts: Sequence[str]) -> "Vectors":
        import numpy as np

        rows = np.empty((len(texts), self._width), np.float32)
        for row, text in zip(rows, texts, strict=True):
            row[:] = self.token_vectors(text)[1].mean(axis=0)
        return normalised(rows)

    def tokens(self, text: str) -> list[int]:
        """Return the text's token ids, truncated, including the start and end tokens."""
        tokens = list(self._tokenizer.encode(escape_surrogates(text[:_MAX_CHARACTERS])).ids)
        del tokens[_MAX_TOKENS - 1 : -1]
        return tokens

    def token_vectors(self, text: str) -> "tuple[list[int], Vectors]":
        """Return a text's token ids and each token's contextual vector.

        The network picks its int8 scales from its whole input, so in a batch a text's vector would
        depend on the others. Alone, it is repeatable, and no time is spent on padding.
        """
        import numpy as np

        tokens = self.tokens(text)
        ids = np.array([tokens], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        return tokens, self._session.run(None, inputs)[0][0]


class SentenceTransformerEmbedder:
    """Any other model, by hub name or local path. Needs the `models` extra."""

    def __init__(self, name: str, download: bool) -> None:
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
        os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
        try:
            from sentence_transformers import SentenceTransformer
        except ImportError:
            raise ModelUnavailableError(
                f"the embedding model {name} needs the sentence-transformers library; "
                "install lmem with its `models` extra"
            ) from None
        self.name = name
        self._encoding = threading.Lock()  # its tokenizer cannot be shared between threads
        location = os.path.expanduser(name)
        try:
            try:
                self._model = SentenceTransformer(location, local_files_only=True)
            except (OSError, ValueError, TypeError):
                if not download or os.path.exists(location):
                    raise
                model_files.check_hub(name)
                self._model = SentenceTransformer(name)
        except (OSError, ValueError, TypeError, RuntimeError, ImportError) as error:
            reason = first_line(error)
            raise ModelUnavailableError(
                f"cannot load the embedding model {name}: {reason}"
            ) from None

    def embed(self, texts: Sequence[str]) -> "Vectors":
        import numpy as np

        plain = [escape_surrogates(text[:_MAX_CHARACTERS]) for text in texts]
        with self._encoding:
            rows = self._model.encode(plain or [""], show_progress_bar=False)
        return normalised(np.asarray(rows, np.float32)[: len(texts)])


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
