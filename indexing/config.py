"""The config file: its schema and loader. config.example.json lists every default."""

import os
from contextlib import suppress
from typing import Annotated, Any, Literal, get_args

import msgspec
from msgspec import Meta

from indexing.errors import ConfigError

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MAX_CONFIG_BYTES = 1 << 20
Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
DateOrder = Literal["month-first", "day-first"]
Theme = Literal["auto", "dark", "light"]
_CHOICES = {"week_starts": Weekday, "date_order": DateOrder, "theme": Theme}
_CHOICE_ALIASES = {day[:3]: day for day in get_args(Weekday)} | {
    "dmy": "dayfirst",
    "mdy": "monthfirst",
}
_TRUTH_VALUES = dict.fromkeys(("true", "yes", "on"), True) | dict.fromkeys(
    ("false", "no", "off"), False
)


class _Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class SourcesConfig(_Section, frozen=True):
    discover: bool = True
    paths: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    exclude_projects: tuple[str, ...] = ()


class OriginalsConfig(_Section, frozen=True):
    enabled: bool = True


class ExchangeConfig(_Section, frozen=True):
    folder: str | None = None
    machine: str | None = None

    @property
    def machine_name(self) -> str:
        """This machine's name in records: `machine`, or else the host name without its domain."""
        host = os.uname().nodename if hasattr(os, "uname") else os.environ.get("COMPUTERNAME", "")
        return self.machine or host.split(".")[0] or "unnamed"


class EmbeddingConfig(_Section, frozen=True):
    enabled: bool = True
    model: str = DEFAULT_MODEL


class AssistantConfig(_Section, frozen=True):
    # Claude Code replaces hook output over 10,000 characters with a preview.
    hook_budget: Annotated[int, Meta(ge=500, le=10_000)] = 2500
    mcp_budget: Annotated[int, Meta(ge=1000, le=80_000)] = 12_000
    all_projects: bool = False
    mask_secrets: bool = True


class ChatConfig(_Section, frozen=True):
    base_url: str | None = None
    model: str | None = None
    api_key_env: str = "LMEM_API_KEY"
    timeout_seconds: Annotated[float, Meta(gt=0, le=3600)] = 120


class FactsConfig(_Section, frozen=True):
    half_life_days: Annotated[float, Meta(gt=0)] = 60


class Config(_Section, frozen=True):
    """The contents of config.json."""

    timezone: str | None = None
    week_starts: Weekday = "monday"
    date_order: DateOrder | None = None
    theme: Theme = "auto"
    sources: SourcesConfig = SourcesConfig()
    originals: OriginalsConfig = OriginalsConfig()
    exchange: ExchangeConfig = ExchangeConfig()
    embedding: EmbeddingConfig = EmbeddingConfig()
    assistant: AssistantConfig = AssistantConfig()
    chat: ChatConfig = ChatConfig()
    facts: FactsConfig = FactsConfig()


def load_config(path: str, *, required: bool) -> Config:
    """Read and validate a config file. A missing one gives the defaults unless `required`."""
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_CONFIG_BYTES + 1)
    except OSError as error:
        if isinstance(error, FileNotFoundError | NotADirectoryError) and not required:
            return Config()
        raise ConfigError(f"{path}: {error.strerror}") from None
    if len(data) > MAX_CONFIG_BYTES:
        raise ConfigError(f"{path}: over 1 MB, which is too large for a settings file")
    try:
        return msgspec.convert(_normalized(_parse(data), Config(), ""), Config, strict=False)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise ConfigError(f"{path}: {str(error).replace('$.', '')}") from None


def _parse(data: bytes) -> Any:
    import json

    def reject_duplicate_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        names = [name for name, _ in pairs]
        for name in names:
            if names.count(name) > 1:
                raise ValueError(f'"{name}" is set twice')
        return dict(pairs)

    # Windows editors save UTF-16 or a BOM.
    text = data.decode(json.detect_encoding(data))
    with suppress(json.JSONDecodeError):
        return json.loads(text, object_pairs_hook=reject_duplicate_keys)
    text = _blank_extras(text)
    try:
        return json.loads(text, object_pairs_hook=reject_duplicate_keys) if text.strip() else {}
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        reason = error.msg
        if error.msg.startswith("Invalid \\"):
            reason = "write each backslash twice, or use / in paths"
        raise ValueError(f"not valid JSON at {place}: {reason}") from None


def _blank_extras(text: str) -> str:
    """Replace comments and trailing commas by spaces, so that errors keep their positions."""
    import re

    def blank(match: re.Match[str]) -> str:
        return match[0] if match[0].startswith('"') else re.sub(r"[^\n]", " ", match[0])

    string = r'"(?:[^"\\\n]|\\.)*+"?'
    text = re.sub(rf"{string}|(?://|#)[^\n]*|/\*(?s:.*?)(?:\*/|\Z)", blank, text)
    return re.sub(rf"{string}|,(?=\s*+[}}\]])", blank, text)


def _normalized(fields: Any, section: _Section, prefix: str) -> Any:
    """Return a section with its names and values as the schema spells them. Raises ValueError."""
    if not isinstance(fields, dict):
        return fields
    names = {_plain(name): name for name in section.__struct_fields__}
    found: dict[str, Any] = {}
    for written, value in fields.items():
        first, dot, rest = written.partition(".")
        if (name := names.get(_plain(first))) is None:
            from difflib import get_close_matches

            close = get_close_matches(first.strip().lower(), section.__struct_fields__, 1)
            choices = ", ".join(section.__struct_fields__)
            hint = f'did you mean "{close[0]}"?' if close else f"the settings here are {choices}"
            raise ValueError(f'unknown setting "{prefix}{written}"; {hint}')
        default, given = getattr(section, name), {rest: value} if dot else value
        if isinstance(default, _Section):
            given = _normalized(given, default, f"{name}.")
            if isinstance(given, dict) and isinstance(found.get(name), dict):
                if twice := given.keys() & found[name].keys():
                    raise ValueError(f'"{name}.{min(twice)}" is set twice')
                given = found.pop(name) | given
        elif isinstance(given, str):
            given = _typed_value(prefix + name, given, default)
        if name in found:
            raise ValueError(f'"{prefix}{name}" is set twice')
        found[name] = given
    return found


def _typed_value(name: str, written: str, default: object) -> object:
    """Return a string as the list, truth value or choice that it stands for."""
    if isinstance(default, tuple):
        return [written] if written else []
    if isinstance(default, bool):
        return _TRUTH_VALUES.get(_plain(written), written)
    if isinstance(default, int | float):
        return written.strip()
    if name not in _CHOICES:
        return written
    words = get_args(_CHOICES[name])
    plain = _CHOICE_ALIASES.get(_plain(written), _plain(written))
    if word := next((word for word in words if _plain(word) == plain), None):
        return word
    raise ValueError(f'"{name}" cannot be "{written}"; choose from {", ".join(words)}')


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))
