import logging

import pytest

from indexing.chat.client import ChatClient, ChatMessage, EndpointError, RequestRefusedError
from indexing.chat.fact_prompts import find_facts
from indexing.errors import ConfigError
from tests.chat.fake_endpoint import FakeEndpoint, Reply, as_json

OLIVES = '{"text": "Olives disgust me", "category": "preference", "importance": 4}'


async def said(settings):
    async with ChatClient(settings) as endpoint:
        return "".join([piece async for piece in endpoint.stream([ChatMessage("user", "Hi")])])


async def found(settings):
    async with ChatClient(settings) as endpoint:
        return await find_facts(endpoint, "Olives disgust me. Order a pizza.")


@pytest.mark.parametrize(
    "reply",
    [
        Reply(["é\u2028", "b"]),
        Reply(body='{"choices": [{"message": {"content": "é\u2028b"}}]}'.encode()),
        Reply(
            body=b': ping\r\n\r\ndata: {"choices": []}\r\n\r\n'
            b'data:{"choices": [{"delta": {"content": null, "reasoning_content": "hm"}}]}\n\n'
            b'data: {"choices": [{"delta": {"content": "\\u00e9\\u2028b"}}]}\n\ndata: [DONE]'
        ),
    ],
)
async def test_shapes_of_replies(server, reply):
    server.chat.append(reply)
    assert await said(server.configure(base_url=server.url + "/")) == "é\u2028b"
    assert server.requests[0]["path"] == "/v1/chat/completions"


async def test_transient_errors_are_retried(server):
    throttled = Reply(status=429, headers={"Retry-After": "0"})
    server.chat += [throttled, Reply(status=503), Reply(body=b'data: {"error": "busy"}\n')]
    assert await said(server.configure()) == "All right."


@pytest.mark.parametrize(
    "reply, advice, requests",
    [
        (Reply(status=500), "try again later", 4),
        (Reply(status=429, headers={"Retry-After": "3600"}), "try again later", 1),
        (Reply(status=404, body=b'{"error": {"message": "no such model"}}'), "no such model", 1),
        (Reply(status=307, headers={"Location": "/elsewhere"}), "chat.base_url", 1),
        (Reply(body=b"<html>Welcome</html>"), "other than a chat reply", 4),
        (Reply(["Half"], end="drop"), "broke off", 1),
        (Reply(["Half"], end="length"), "larger context", 1),
        (Reply(end="hang"), "chat.timeout_seconds", 1),
    ],
)
async def test_permanent_errors_say_what_to_do(server, reply, advice, requests):
    server.chat += [reply] * 4
    with pytest.raises(EndpointError, match=advice):
        await said(server.configure(timeout_seconds=0.5 if reply.end == "hang" else 30))
    assert len(server.requests) == requests


async def test_a_stopped_server():
    with FakeEndpoint() as server:
        settings = server.configure()
    with pytest.raises(EndpointError, match="start the server"):
        await said(settings)


@pytest.mark.parametrize("url", ["localhost:8080", "http://", "http://127.0.0.1:port/v1"])
def test_a_malformed_address(server, url):
    with pytest.raises(ConfigError, match="should look like"):
        ChatClient(server.configure(base_url=url))


async def test_the_key_is_sent_and_never_shown(server, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("MY_KEY", "opensesame\n")
    server.chat.append(Reply(status=401, body=b'{"error": {"message": "bad: opensesame"}}'))
    with pytest.raises(EndpointError, match="MY_KEY") as error:
        await said(server.configure(api_key_env="MY_KEY"))
    assert server.requests[0]["authorization"] == "Bearer opensesame"
    assert "opensesame" not in str(error.value) + caplog.text


async def test_loopback_bypasses_the_proxy(server, monkeypatch):
    with FakeEndpoint() as proxy:
        for name in ("http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, proxy.url.removesuffix("/v1"))
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        await said(server.configure())
    assert (len(proxy.requests), len(server.requests)) == (0, 1)


@pytest.mark.parametrize(
    "replies",
    [
        [Reply([f'Sure [1]!\n```json\n{{"facts": [{OLIVES}]}}\n```'])],
        [Reply([f'<think>{{"facts": []}}</think>[{OLIVES}]'])],
        [Reply([f'{{"facts": [{OLIVES}, {{"text": "Order a pi'], end="length")],
        [Reply([f'[{OLIVES}, {{"text": "Owns a yacht"}}, {{"text": 7}}]'])],
        [Reply(["{"], end="drop"), Reply([OLIVES])],
        [Reply(end="hang"), Reply([OLIVES])],
    ],
)
async def test_facts_are_salvaged_and_inventions_dropped(server, replies):
    server.extract += replies
    settings = server.configure(timeout_seconds=1 if replies[0].end == "hang" else 30)
    assert await found(settings) == [("Olives disgust me", "preference", 0.8)]


@pytest.mark.parametrize("text", ["No idea.", '{"facts": 3}', '{"facts": [{"te', "[" * 3000])
async def test_an_unusable_answer(server, text):
    server.extract.append(Reply([text]))
    with pytest.raises(RequestRefusedError):
        await found(server.configure())


async def test_a_server_without_schemas_is_asked_without_one(server):
    server.extract += [Reply(status=400), as_json(facts=[])]
    async with ChatClient(server.configure()) as endpoint:
        for _ in range(2):
            assert await find_facts(endpoint, "Hello there") == []
    assert ["response_format" in request for request in server.requests] == [True, False, False]
