"""ChatGPT's data export."""

from indexing.sources.formats import corrections
from indexing.sources.spec import SourceSpec, has_keys

SPEC = SourceSpec(
    name="chatgpt",
    assistant="ChatGPT",
    reader=f"{__name__}.reader",
    version=2,
    sniff_json=has_keys("mapping"),
    conversation_keys=("conversation_id", "id"),
    tools={
        "shell": ("container.exec",),
        "search": ("file_search", "file_search.msearch", "myfiles_browser"),
        "web": ("browser", "web", "web.run", "web.search"),
    },
    correct=corrections(f"{__name__}.markers"),
    resume_url="https://chatgpt.com/c/{}",
)
