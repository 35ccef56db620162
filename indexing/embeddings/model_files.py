"""Find the default model's files in the Hugging Face cache, or download them.

The look-up avoids importing huggingface_hub, which would slow every search.
"""

import os
from contextlib import suppress
from functools import lru_cache

from indexing.config import DEFAULT_MODEL
from indexing.errors import LmemError

TOKENIZER = "tokenizer.json"
# The default model's weights, quantised to int8. docs/recall.md's figures are this file's.
REPOSITORY, NETWORK = "Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx"
_TIMEOUT_SECONDS = 5


class ModelUnavailableError(LmemError):
    """The embedding model cannot be used. Everything but search by meaning works without it."""


def cached_files() -> tuple[str, str] | None:
    """Return the paths of the ONNX network and its tokenizer, if both are cached."""
    snapshots = os.path.join(_cache(), f"models--{REPOSITORY.replace('/', '--')}", "snapshots")
    with suppress(OSError):
        for revision in sorted(os.listdir(snapshots)):
            paths = [os.path.join(snapshots, revision, name) for name in (NETWORK, TOKENIZER)]
            if all(map(os.path.isfile, paths)):
                return paths[0], paths[1]
    return None


def download_files(*, again: bool = False) -> tuple[str, str]:
    """Download the network and tokenizer and return their paths. `again` ignores the cache."""
    import logging

    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils import disable_progress_bars  # type: ignore[attr-defined]

    disable_progress_bars()
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    check_hub(DEFAULT_MODEL)
    try:
        network, tokenizer = (
            hf_hub_download(REPOSITORY, name, cache_dir=_cache(), force_download=again)
            for name in (NETWORK, TOKENIZER)
        )
    except Exception as error:  # noqa: BLE001 - its HTTP library differs between versions
        reason = first_line(error.__cause__ or error)
        raise ModelUnavailableError(
            f"cannot download the embedding model {DEFAULT_MODEL}: {reason}"
        ) from None
    return network, tokenizer


def check_hub(model: str) -> None:
    """Fail at once without a network, where the hub's library would retry for minutes."""
    import httpx
    from huggingface_hub import constants

    cannot = f"cannot download the embedding model {model}"
    if os.environ.get("HF_HUB_OFFLINE", "").upper() in ("1", "ON", "YES", "TRUE"):
        raise ModelUnavailableError(f"{cannot}: HF_HUB_OFFLINE is set")
    endpoint = (os.environ.get("HF_ENDPOINT") or constants.ENDPOINT).rstrip("/")
    try:
        httpx.head(f"{endpoint}/{model}/resolve/main/config.json", timeout=_TIMEOUT_SECONDS)
    except httpx.ReadTimeout:
        pass  # reached, and only slow
    except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:
        raise ModelUnavailableError(
            f"{cannot}: cannot reach {endpoint} ({first_line(error)})"
        ) from None


def dictionary() -> bytes:
    """Return the tokenizer file, which lists some 20,000 English words; empty if not cached."""
    files = cached_files()
    return _contents(files[1]) if files else b""


def first_line(error: BaseException) -> str:
    """Return a one-line description of an error."""
    return str(error).strip().partition("\n")[0][:200] or type(error).__name__


@lru_cache(maxsize=1)
def _contents(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return b""


def _cache() -> str:
    get = os.environ.get
    home = get("HF_HOME") or os.path.join(get("XDG_CACHE_HOME") or "~/.cache", "huggingface")
    return os.path.expanduser(get("HF_HUB_CACHE") or os.path.join(home, "hub"))
