"""Open WebUI's export of chats."""

from indexing.sources.spec import Confidence, JsonObject, SourceSpec


def _sniff(fields: JsonObject) -> Confidence:
    chat = fields["chat"] if isinstance(fields.get("chat"), dict) else fields
    history = chat.get("history")
    if isinstance(history, dict) and isinstance(history.get("messages"), dict):
        return Confidence.CERTAIN
    return Confidence.LIKELY if chat is not fields and "messages" in chat else Confidence.NONE


SPEC = SourceSpec(
    name="open-webui",
    assistant="Open WebUI",
    reader=f"{__name__}.reader",
    sniff_json=_sniff,
    conversation_keys=("id",),
    tools={"web": ("search_web", "fetch_url")},
)
