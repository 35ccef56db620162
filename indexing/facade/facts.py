"""`memory.facts`: lasting facts about the user."""

from indexing.facade.base import MemoryArea
from indexing.facts.fact import MAX_LENGTH, Category, Fact, FactConflict, Keep
from indexing.facts.store import FactStore
from indexing.report import Progress, no_progress

__all__ = ["MAX_LENGTH", "Category", "Fact", "FactConflict", "FactStore", "FactsApi", "Keep"]


class FactsApi(MemoryArea):
    """Gives access to the fact store, and extracts facts from messages."""

    def store(self) -> FactStore:
        """Return the fact store, for listing, adding and changing facts."""
        return FactStore(self._archive)

    def add(self, text: str, *, message_id: str | None = None) -> Fact:
        """Add a fact, or reinforce an equal one. `message_id` names the message it came from."""
        return self._run(lambda archive: FactStore(archive).add(text, message_id=message_id))

    def extract_by_rules(self, *, progress: Progress = no_progress) -> list[Fact]:
        """Extract facts from typed messages that were not processed yet, without a model."""
        from indexing.facts.rule_extraction import extract_by_rules

        return self._run(lambda archive: extract_by_rules(archive, progress=progress))
