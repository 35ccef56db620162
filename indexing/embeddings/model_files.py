"""Find a model's ONNX files in a folder or the Hugging Face cache, or download them.

The look-up avoids importing huggingface_hub, which would slow every search.
"""

import os
from contextlib import suppress

from indexing.config import DEFAULT_MODEL
from indexing.embeddings.spec import SETTINGS_FILES, TOKENIZER, ModelSpec, model_spec
from indexing.errors import LmemError

_TIMEOUT_SECONDS = 5


class ModelUnavailableError(LmemError):
    """The embedding model cannot be used. Everything but search by meaning works without it."""


def cached_files(spec: ModelSpec | None = None) -> tuple[str, str] | None:
    """Return the paths of a model's network and tokenizer, by default the default model's."""
    spec = spec or model_spec(DEFAULT_MODEL)
    folders = [spec.repository]
    name = f"models--{spec.repository.replace('/', '--')}"
    with suppress(OSError):
        snapshots = os.path.join(_cache(), name, "snapshots")
        folders += [os.path.join(snapshots, revision) for revision in sorted(os.listdir(snapshots))]
    for folder in folders:
        for network in spec.networks:
            paths = os.path.join(folder, network), os.path.join(folder, TOKENIZER)
            if all(map(os.path.isfile, paths)):
                return paths
    return None


def download_files(spec: ModelSpec, *, again: bool = False) -> tuple[str, str]:
    """Download the network and tokenizer and return their paths. `again` ignores the cache."""
    import logging

    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils import disable_progress_bars  # type: ignore[attr-defined]

    disable_progress_bars()
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    check_hub(spec.name)

    def fetch(*alternatives: str) -> str:
        for name in alternatives:
            try:
                return hf_hub_download(
                    spec.repository, name, cache_dir=_cache(), force_download=again
                )
            except Exception as error:  # noqa: BLE001 - its HTTP library differs between versions
                reason = first_line(error.__cause__ or error)
        raise ModelUnavailableError(f"cannot download the embedding model {spec.name}: {reason}")

    network = fetch(*spec.networks)
    for name in SETTINGS_FILES if spec.calibration is None else ():
        with suppress(ModelUnavailableError):  # each is optional
            fetch(name)
    return network, fetch(TOKENIZER)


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


def first_line(error: BaseException) -> str:
    """Return a one-line description of an error."""
    return str(error).strip().partition("\n")[0][:200] or type(error).__name__


def _cache() -> str:
    get = os.environ.get
    home = get("HF_HOME") or os.path.join(get("XDG_CACHE_HOME") or "~/.cache", "huggingface")
    return os.path.expanduser(get("HF_HUB_CACHE") or os.path.join(home, "hub"))
