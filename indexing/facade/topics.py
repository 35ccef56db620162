"""`memory.topics`: recent topics and marks."""

from typing import TYPE_CHECKING

from indexing.facade.base import MemoryArea
from indexing.topics.marks import Mark, OwnTopic, add_topic, current_marks, own_topics, set_mark

if TYPE_CHECKING:
    from indexing.topics.recent import RecentTopics, Topic

# RecentTopics and Topic are for annotations only: the browser reads marks at start-up, and should
# not load topic segmentation for that.
__all__ = ["Mark", "RecentTopics", "Topic", "TopicsApi"]


class TopicsApi(MemoryArea):
    """Lists recent topics, and keeps the user's marks and own topics."""

    def recent(self, *, project: str | None = None, limit: int | None = None) -> "RecentTopics":
        """Return the topics of the last 48 hours and the priorities. A limit of 0 gives all."""
        from indexing.topics.recent import DEFAULT_LIMIT, recent_topics

        count = DEFAULT_LIMIT if limit is None else limit
        return self._run(lambda archive: recent_topics(archive, project=project, limit=count))

    def add(self, text: str, *, project: str | None = None) -> OwnTopic:
        """Add a topic in the user's own words."""
        return add_topic(self._archive, text, project=project)

    def marks(self) -> dict[str, Mark]:
        """Return the marks by message or topic id."""
        return self._run(current_marks)

    def own_ids(self) -> list[str]:
        """Return the ids of the topics that the user added."""
        return [topic.id for topic in self._run(own_topics)]

    def set_mark(self, target_id: str, mark: Mark | None) -> None:
        """Mark a message or topic; None clears its mark."""
        self._run(lambda archive: set_mark(archive, target_id, mark))
