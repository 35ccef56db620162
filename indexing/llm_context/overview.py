"""Where we are now, and facts, as lines for a model."""

from collections.abc import Sequence

from indexing.facts.fact import Fact
from indexing.llm_context.quoting import ContextFormatter, size
from indexing.topics.recent import FlaggedSentence, RecentTopics, Topic

_FIRST_TOPICS = 4
_FOOTER_ROOM = 80


def now_line(now: RecentTopics, quoter: ContextFormatter) -> str:
    return ", ".join(filter(None, (quoter.now(now.now), now.resuming))) + "."


def topic_lines(
    now: RecentTopics,
    quoter: ContextFormatter,
    room: int,
    *,
    session: str | None = None,
    detailed: bool = False,
) -> list[str]:
    """As much as fits: priorities, the current session's latest topics, flags, then the rest."""
    if not now.topics:
        return ["No topics in the last 48 hours."]

    def group(topic: Topic) -> str:
        if topic.mark == "priority":
            return "Marked as a priority by the user:"
        if session and topic.session == session:
            return "Topics of this session, in the user's words:"
        return f"Topics of the last 48 hours{', other sessions' if session else ''}:"

    def urgency(topic: Topic) -> tuple[bool, bool]:
        return topic.mark != "priority", not session or topic.session != session

    several = len({topic.project for topic in now.topics} - {None}) > 1
    wanted = sorted(now.topics, key=lambda topic: (urgency(topic), -topic.end))
    kept: dict[str, list[str]] = {}
    headings: set[str] = set()
    room -= _FOOTER_ROOM
    full = room

    def admit(topics: Sequence[Topic], spare: int = 0) -> None:
        nonlocal room
        for topic in topics:
            line = _topic_line(topic, quoter, several, detailed)
            cost = size([line, *({group(topic)} - headings)])
            if topic.id not in kept and cost <= room - spare:
                kept[topic.id], room = [line], room - cost
                headings.add(group(topic))

    def add_flags(topics: Sequence[Topic]) -> None:
        nonlocal room
        for topic in topics:
            lines = [_flag_line(line, topic, quoter, detailed) for line in topic.flagged]
            while size(lines) > room:
                del lines[0]
            if topic.id in kept:
                kept[topic.id] += lines
                room -= size(lines)

    priorities = [topic for topic in wanted if topic.mark == "priority"]
    others = wanted[len(priorities) :]
    admit(priorities[:1])
    admit(priorities, spare=full // 3 if others else 0)
    admit(others[:_FIRST_TOPICS])
    add_flags(priorities + others[:_FIRST_TOPICS])
    admit(wanted)
    add_flags(others[_FIRST_TOPICS:])

    lines: list[str] = []
    for topic in sorted(now.topics, key=urgency):
        if topic.id in kept:
            if group(topic) in headings:
                headings.remove(group(topic))
                lines.append(group(topic))
            lines += kept[topic.id]
    if left_out := now.left_out + len(now.topics) - len(kept):
        hidden = sum(topic.id not in kept for topic in priorities)
        among = f", {hidden} of them priorities" if hidden else ""
        lines.append(f"{left_out} more topic{'s' * (left_out > 1)} left out{among}.")
    return lines


def fact_lines(
    facts: Sequence[Fact], quoter: ContextFormatter, room: int
) -> tuple[list[str], list[Fact]]:
    """Lines for the facts that fit whole, since half a fact can mean its opposite."""
    lines, kept = ["Facts that the user stated or saved:"], []
    for fact in facts:
        line = f"- {fact.category}: {' '.join(quoter.mask(fact.text).split())}"
        if size([*lines, line]) <= room:
            lines.append(line)
            kept.append(fact)
    return (lines if kept else []), kept


def _topic_line(topic: Topic, quoter: ContextFormatter, with_project: bool, with_id: bool) -> str:
    remarks = [
        "added by the user" if topic.message_id is None else "",
        "" if topic.role == "user" else f"said by the {topic.role}",
        "done" if topic.mark == "done" else "",
        quoter.folder(topic.project) if with_project else "",
        f"id {quoter.label(topic.id, 200)}" if with_id and topic.message_id else "",
    ]
    after = f" ({', '.join(filter(None, remarks))})" if any(remarks) else ""
    return f'- {quoter.time(topic.at)} "{" ".join(topic.headline.split())}"{after}'


def _flag_line(line: FlaggedSentence, topic: Topic, quoter: ContextFormatter, with_id: bool) -> str:
    words = "the line above" if line.text == topic.headline else f'"{" ".join(line.text.split())}"'
    after = f" (id {quoter.label(line.message_id, 200)})" if with_id else ""
    return f"  {quoter.time(line.at, '%H:%M')} {line.kind} ({line.role}): {words}{after}"
