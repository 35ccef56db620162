"""A client for OpenAI-compatible chat endpoints."""

import asyncio
import os
import re
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import aclosing, suppress
from ipaddress import ip_address
from typing import Any, Literal, Self

import httpx
import msgspec

from indexing.errors import ConfigError, LmemError
from indexing.records import dumps, loads
from indexing.settings import Settings

NO_ENDPOINT_HELP = """\
No chat endpoint is set. Any OpenAI-compatible one will do. To run one on this machine:

  llama.cpp   llama-server -m MODEL.gguf --port 8080
              {"chat": {"base_url": "http://127.0.0.1:8080/v1"}}

  Ollama      ollama pull qwen3
              {"chat": {"base_url": "http://localhost:11434/v1", "model": "qwen3"}}

Put the second line in lmem's config.json. A hosted endpoint takes its key from LMEM_API_KEY."""

RETRY_PAUSES = (0.5, 2.0, 6.0)
_LONGEST_PAUSE = 60
_MAX_REPLY_BYTES = 64 << 20
_CONNECT_SECONDS = 10
# Waiting does not help with these, unlike a rate limit, which some providers also call a quota.
_QUOTA_EXHAUSTED = re.compile(
    rb"(?i)insufficient[_ ](?:quota|credits?|balance|funds)|billing_hard_limit|credit balance"
    rb"|exceeded_current_quota|FreeTierOnly|Arrearage|exceeded your current quota(?!.*PerMinute)",
    re.DOTALL,
)


class ChatMessage(msgspec.Struct, frozen=True):
    """One message of a chat request."""

    role: Literal["system", "user", "assistant"]
    content: str


class EndpointError(LmemError):
    """The endpoint did not return a complete reply."""


class RequestRefusedError(EndpointError):
    """The endpoint rejected this request; a different one may succeed."""


class ReplyTruncatedError(EndpointError):
    """The model reached its token limit during the reply."""


class ReplyFilteredError(RequestRefusedError):
    """The provider's content filter ended the reply."""


class _TransientError(EndpointError):
    """A retryable error. `pause` is the server's Retry-After in seconds, if it sent one."""

    def __init__(self, message: str, pause: float | None = None) -> None:
        super().__init__(message)
        self.pause = pause


class ChatClient:
    """A streaming chat client with retries. Use it as an async context manager."""

    def __init__(self, settings: Settings) -> None:
        self._config, self._config_path = settings.config.chat, settings.config_path
        if not self._config.base_url:
            raise ConfigError(f"{NO_ENDPOINT_HELP}\nThe file belongs at {settings.config_path}")
        self._url = _completions_url(self._config.base_url, settings.config_path)
        self._origin = f"{self._url.scheme}://{self._url.netloc.decode()}"
        self._key = os.environ.get(self._config.api_key_env, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise ConfigError(
                f"{self._config.api_key_env} contains characters that are not valid in a key"
            )
        self._takes_options = True

    async def __aenter__(self) -> Self:
        # Loading the certificates takes long enough to stall a screen.
        self._client = await asyncio.to_thread(self._connect)
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._client.aclose()

    async def stream(
        self, turns: Sequence[ChatMessage], **options: object
    ) -> AsyncGenerator[str, None]:
        """Yield the reply in pieces. Transient errors are retried until the first piece."""
        model = {"model": self._config.model} if self._config.model else {}
        body = dumps({**model, "messages": turns, "stream": True, **options})
        for pause in (*RETRY_PAUSES, None):
            begun = False
            try:
                async with aclosing(self._attempt(body)) as pieces:
                    async for piece in pieces:
                        begun = True
                        yield piece
                return
            except _TransientError as error:
                if begun or pause is None or (error.pause or 0) > _LONGEST_PAUSE:
                    raise
                await asyncio.sleep(pause if error.pause is None else error.pause)

    async def ask(
        self, turns: Sequence[ChatMessage], schema: dict[str, Any], max_tokens: int
    ) -> str:
        """Return a short reply, requesting a JSON schema. The caller must validate it."""
        if not self._takes_options:
            return await self._complete_reply(turns)
        wanted = {"name": "answer", "strict": True, "schema": schema}
        shape = {"type": "json_schema", "json_schema": wanted}
        try:
            return await self._complete_reply(
                turns, response_format=shape, temperature=0, max_tokens=max_tokens
            )
        except ReplyFilteredError:
            raise  # the text was refused, not the schema
        except RequestRefusedError:
            pass
        reply = await self._complete_reply(turns)
        self._takes_options = False
        return reply

    async def _complete_reply(
        self, turns: Sequence[ChatMessage], *, again: bool = True, **options: Any
    ) -> str:
        pieces: list[str] = []
        try:
            # Limit the total time: a model stuck in a loop never hits the read timeout.
            async with asyncio.timeout(self._config.timeout_seconds + sum(RETRY_PAUSES)):
                async for piece in self.stream(turns, **options):
                    pieces.append(piece)
        except ReplyTruncatedError:
            if not pieces:  # a reasoning model spent the allowance on thinking
                raise RequestRefusedError(
                    f"{self._origin} reached its limit before it answered"
                ) from None
        except (TimeoutError, _StalledError, _TransientError) as error:
            if again and (pieces or not isinstance(error, _TransientError)):
                return await self._complete_reply(turns, again=False, **options)
            raise (self._stalled() if isinstance(error, TimeoutError) else error) from None
        return "".join(pieces)

    async def _attempt(self, body: bytes) -> AsyncGenerator[str, None]:
        try:
            async with self._client.stream("POST", self._url, content=body) as response:
                if response.status_code != 200:
                    raise self._failure(response, await anext(response.aiter_bytes(4096), b""))
                finish = None
                async for chunk in self._chunks(response):
                    text, reason = self._read(chunk)
                    finish = finish or reason
                    if text:
                        yield text
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            raise EndpointError(
                f"cannot reach {self._origin} ({self._sanitized(str(error) or 'timed out')}); "
                f"start the server, or correct chat.base_url in {self._config_path}"
            ) from None
        except httpx.TimeoutException:
            raise self._stalled() from None
        except httpx.HTTPError:
            finish = None
        if finish is None:
            raise _TransientError(f"{self._origin} broke off its reply; try again")
        if finish == "length":
            raise ReplyTruncatedError(
                "the reply reached the model's limit; give the server a larger context"
            )
        if finish == "content_filter":
            raise ReplyFilteredError(f"{self._origin} cut the reply off with its content filter")

    async def _chunks(self, response: httpx.Response) -> AsyncIterator[bytes]:
        """Yield each server-sent event's data, or the whole body if it is not streamed."""
        pending, other, size, streamed = b"", [], 0, False
        # Not httpx's lines, which also end at a U+2028 inside a string.
        async for data in response.aiter_bytes():
            if (size := size + len(data)) > _MAX_REPLY_BYTES:
                raise EndpointError(f"{self._origin} sent over {_MAX_REPLY_BYTES >> 20} MB")
            *lines, pending = (pending + data).split(b"\n")
            for line in lines:
                if not line.startswith(b"data:"):
                    other.append(line)
                elif payload := line[5:].strip():
                    streamed = True
                    yield payload
                    if payload == b"[DONE]":
                        return
        if pending.startswith(b"data:"):
            if pending.rstrip().endswith((b"[DONE]", b"}")):
                yield pending[5:].strip()
        elif not streamed and (whole := b"\n".join([*other, pending]).strip()):
            yield whole

    def _read(self, chunk: bytes) -> tuple[str, str | None]:
        """Return a chunk's text and its finish reason, if any."""
        if chunk == b"[DONE]":
            return "", "stop"
        try:
            fields = loads(chunk)
            if fields.get("error"):
                failed = f"{self._origin} failed: {self._reason(chunk)}"
                if _QUOTA_EXHAUSTED.search(chunk):
                    raise _quota_error(failed)
                raise _TransientError(f"{failed}; try again")
            choice = (fields.get("choices") or [{}])[0]
            said = choice.get("delta") or choice.get("message") or {}
            reason = choice.get("finish_reason") or ("stop" if choice.get("message") else None)
            return _text_of(said.get("content") or said.get("refusal") or ""), reason
        except (ValueError, AttributeError, LookupError, TypeError, msgspec.ValidationError):
            raise _TransientError(
                f"{self._origin} sent something other than a chat reply ({self._reason(chunk)}); "
                f"check chat.base_url in {self._config_path}"
            ) from None

    def _failure(self, response: httpx.Response, body: bytes) -> EndpointError:
        status = response.status_code
        said = f"{self._origin} answered {status} ({self._reason(body) or response.reason_phrase})"
        if status == 402 or _QUOTA_EXHAUSTED.search(body):
            return _quota_error(said)
        if status in (401, 403):
            return EndpointError(f"{said}; put a valid key in {self._config.api_key_env}")
        if status in (408, 429) or status >= 500:
            after = response.headers.get("retry-after", "")
            return _TransientError(
                f"{said}; try again later", float(after) if after.isdecimal() else None
            )
        if status in (400, 413, 422):
            return RequestRefusedError(
                f"{said}; check chat.model in {self._config_path}, or send less"
            )
        return EndpointError(
            f"{said}; check chat.model and chat.base_url, which usually ends in /v1, "
            f"in {self._config_path}"
        )

    def _stalled(self) -> "_StalledError":
        return _StalledError(
            f"{self._origin} did not answer within {self._config.timeout_seconds:g} s; "
            f"try again, or raise chat.timeout_seconds in {self._config_path}"
        )

    def _reason(self, body: bytes) -> str:
        with suppress(ValueError, LookupError, TypeError):
            error = loads(body)["error"]
            return self._sanitized(str(error["message"] if isinstance(error, dict) else error))
        return self._sanitized(body[:4096].decode("utf-8", "replace"))

    def _sanitized(self, text: str) -> str:
        """Shorten server text for an error and mask secrets: servers echo rejected keys."""
        from indexing.text.secrets import mask_secrets

        text = text.replace(self._key, "[key]") if self._key else text
        return " ".join(mask_secrets(text).split())[:200]

    def _connect(self) -> httpx.AsyncClient:
        headers = {"Content-Type": "application/json"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        seconds = self._config.timeout_seconds
        try:
            return httpx.AsyncClient(
                headers=headers,
                timeout=httpx.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS)),
                # With a transport of its own, the client ignores the proxy variables.
                transport=httpx.AsyncHTTPTransport() if is_local(self._url.host) else None,
            )
        except (ImportError, ValueError, OSError, httpx.InvalidURL) as error:
            reason = self._sanitized(str(error))
            raise ConfigError(f"check the proxy and certificate variables: {reason}") from None


class _StalledError(EndpointError):
    """The endpoint sent nothing within the timeout."""


def _quota_error(said: str) -> EndpointError:
    return EndpointError(f"{said}; the quota is used up, so check the account's plan and billing")


def _text_of(content: object) -> str:
    """Return the text of a string or of a list of parts, without reasoning and images."""
    if not isinstance(content, list):
        return msgspec.convert(content, str)
    return "".join(
        part if isinstance(part, str) else _text_of(part.get("text") or part.get("refusal") or "")
        for part in content
        if isinstance(part, str) or part.get("type") in (None, "text", "output_text", "refusal")
    )


def is_local(host: str) -> bool:
    """Return whether a host name or address refers to this machine."""
    try:
        address = ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified


def _completions_url(base_url: str, config_path: str) -> httpx.URL:
    with suppress(httpx.InvalidURL, ValueError):
        url = httpx.URL(base_url.strip())
        if url.scheme in ("http", "https") and url.host and (url.port or 0) < 1 << 16:
            base = url.path.rstrip("/").removesuffix("/chat/completions")
            return url.copy_with(path=f"{base}/chat/completions")
    raise ConfigError(f"{config_path}: chat.base_url should look like http://127.0.0.1:8080/v1")
