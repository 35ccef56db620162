"""Tell from a speaker's label whether it is the person, an assistant or the system."""

import re
from collections.abc import Iterable

from indexing.message import Role
from indexing.sources.formats.generic.columns import normalize_name

ROLES: dict[str, Role] = {
    **dict.fromkeys(("user", "human", "me", "you"), "user"),
    **dict.fromkeys(("assistant", "ai", "bot", "model", "agent", "gpt"), "assistant"),
    **dict.fromkeys(("chatgpt", "claude", "codex", "gemini", "copilot"), "assistant"),
    **dict.fromkeys(("system", "developer", "tool", "function"), "system"),
    **dict.fromkeys(("question", "prompt", "utilisateur", "usuario", "benutzer"), "user"),
    **dict.fromkeys(("nutzer", "moi", "yo", "ich", "用户", "ユーザー", "пользователь"), "user"),
    **dict.fromkeys(("answer", "response", "chatbot", "aiassistant", "llm"), "assistant"),
    **dict.fromkeys(("asistente", "assistent", "ia", "ki", "助手", "アシスタント"), "assistant"),
    "ассистент": "assistant",
}
# A product, alone or with a version or tier: "GPT-4o", "Claude Sonnet 4", but not "Claude Dupont".
_PRODUCT = re.compile(
    r"(?:openai|google|github|microsoft|anthropic)?"
    r"(?:(?:chat)?gpt|claude|codex|gemini|copilot|bard|grok|llama|mistral|deepseek|qwen|perplexity"
    r"|cursor|o(?=[134]))(?:(?:[rv]?\d|opus|sonnet|haiku|pro|flash|code|cli|chat|large|ai$)\w*)?"
)


def role_of(label: str) -> Role | None:
    """Return the role that a label names, or None for any other name."""
    name = normalize_name(label)
    return ROLES.get(name) or ("assistant" if _PRODUCT.fullmatch(name) else None)


def person_among(labels: Iterable[str]) -> str | None:
    """Return the person's normalized name, if one named speaker talks only with assistants."""
    roles = {normalize_name(label): role_of(label) for label in set(labels) if label.strip()}
    names = [name for name, role in roles.items() if role is None]
    is_clear = len(names) == 1 and "assistant" in roles.values() and "user" not in roles.values()
    return names[0] if is_clear else None
