"""What lmem needs to know about an embedding model: its files, inputs, pooling and scale."""

import json
import os
from contextlib import suppress
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from indexing.config import DEFAULT_MODEL

MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
TOKENIZER = "tokenizer.json"
# Where sentence-transformers keeps a model's settings.
POOLING_FILE, PROMPTS_FILE, LENGTH_FILE = SETTINGS_FILES = (
    "1_Pooling/config.json",
    "config_sentence_transformers.json",
    "sentence_bert_config.json",
)


class Scale(msgspec.Struct, frozen=True):
    """A model's typical similarity for unrelated texts, and for paraphrases."""

    unrelated: float
    related: float

    def to(self, other: "Scale", similarity: float) -> float:
        """Return the similarity that means the same on another scale."""
        share = (similarity - self.unrelated) / max(self.related - self.unrelated, 1e-3)
        return other.unrelated + share * (other.related - other.unrelated)


class Calibration(msgspec.Struct, frozen=True):
    """A model's scales for whole texts and for single tokens, as calibration.py measures them."""

    texts: Scale
    tokens: Scale


# Ranking weights and thresholds are on this scale, and every model is mapped onto it.
REFERENCE = Calibration(Scale(0.045, 0.442), Scale(0.123, 0.463))


class ModelSpec(msgspec.Struct, frozen=True):
    """How to fetch and run a model. Without a `calibration`, it is measured when loaded."""

    name: str
    repository: str
    """The hub repository or local folder with the ONNX network and the tokenizer."""
    networks: tuple[str, ...] = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
    """The first of these files that exists is used."""
    pooling: Literal["mean", "first", "last"] = "mean"
    query_prefix: str = ""
    passage_prefix: str = ""
    max_tokens: int = 256
    multilingual: bool = False
    calibration: Calibration | None = None


_KNOWN = (
    # docs/recall.md's figures are those of this int8 file.
    ModelSpec(
        DEFAULT_MODEL,
        "Xenova/all-MiniLM-L6-v2",
        networks=("onnx/model_quantized.onnx",),
        calibration=REFERENCE,
    ),
    ModelSpec(
        MULTILINGUAL_MODEL,
        MULTILINGUAL_MODEL,
        max_tokens=128,
        multilingual=True,
        calibration=Calibration(Scale(0.047, 0.439), Scale(0.133, 0.478)),
    ),
)


def model_spec(name: str) -> ModelSpec:
    """Return the spec of a model, named as on the hub or by its folder."""
    for spec in _KNOWN:
        if name in (spec.name, spec.name.partition("/")[2]):
            return replace(spec, name=name)
    base = os.path.basename(name.rstrip("/\\")).lower()
    spec = ModelSpec(name, os.path.expanduser(name), multilingual="multilingual" in base)
    if "e5" in base.split("-"):  # the E5 family needs these, and its files do not say so
        return replace(spec, query_prefix="query: ", passage_prefix="passage: ")
    return spec


def with_saved_settings(spec: ModelSpec, folder: str) -> ModelSpec:
    """Return the spec with the pooling, prefixes and length that the model's own files give."""
    pooling, saved, length = (_read(os.path.join(folder, name)) for name in SETTINGS_FILES)
    mode = pooling.get("pooling_mode")
    if pooling.get("pooling_mode_cls_token") or mode == "cls":
        spec = replace(spec, pooling="first")
    elif pooling.get("pooling_mode_lasttoken") or mode == "lasttoken":
        spec = replace(spec, pooling="last")
    if isinstance(longest := length.get("max_seq_length"), int):
        spec = replace(spec, max_tokens=min(spec.max_tokens, longest))
    return with_prompts(spec, saved.get("prompts"))


def with_prompts(spec: ModelSpec, prompts: Any) -> ModelSpec:
    """Return the spec with the prefixes of a sentence-transformers `prompts` table."""
    if not isinstance(prompts, dict):
        return spec
    query = prompts.get("query") or spec.query_prefix
    passage = prompts.get("document") or prompts.get("passage") or spec.passage_prefix
    return replace(spec, query_prefix=str(query), passage_prefix=str(passage))


def _read(path: str) -> dict[str, Any]:
    with suppress(OSError, ValueError), open(path, "rb") as file:
        if isinstance(settings := json.load(file), dict):
            return settings
    return {}
