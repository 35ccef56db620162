"""Claude.ai's data export."""

from indexing.sources.spec import SourceSpec, has_keys

SPEC = SourceSpec(
    name="claude-ai",
    assistant="Claude.ai",
    reader=f"{__name__}.reader",
    version=2,
    sniff_json=has_keys("chat_messages", "uuid docs prompt_template", "conversations_memory"),
    conversation_keys=("uuid",),
    tools={
        "shell": ("bash_tool",),
        "edit": ("str_replace",),
        "write": ("create_file",),
        "read": ("view",),
        "web": ("web_search", "web_fetch"),
    },
    resume_url="https://claude.ai/chat/{}",
)
