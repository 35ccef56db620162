"""The lists that `o`, `E` and `$` open for a session, a project or a file."""

from indexing.memory import Settings
from lmem_tui.browser.lists.calls import CommandList, EditList
from lmem_tui.browser.lists.model import AnyList, ListSubject, RelatedList
from lmem_tui.browser.lists.outline import OutlineList


def related_list(name: RelatedList, settings: Settings, subject: ListSubject) -> AnyList | None:
    """Return a list about a subject; None for the outline of something that is no session."""
    if name == "outline":
        return OutlineList(settings, subject.session) if subject.session else None
    if name == "edits":
        return EditList(settings, subject.query())
    return CommandList(settings, ListSubject(subject.session, subject.project).query())
