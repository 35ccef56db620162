"""Format recent topics and facts as lines for a model."""

from collections.abc import Sequence

from indexing.facts.fact import Fact
from indexing.llm_context.quoting import ContextFormatter, size
from indexing.topics.recent import FlaggedSentence, RecentTopics, Topic

_FIRST_TOPICS = 4
_FOOTER_SIZE = 80


def now_line(now: RecentTopics, formatter: ContextFormatter) -> str:
    """Return the line with the current time and the length of any pause."""
    return ", ".join(filter(None, (formatter.now(now.now), now.resuming))) + "."


def topic_lines(
    now: RecentTopics,
    formatter: ContextFormatter,
    remaining: int,
    *,
    session: str | None = None,
    detailed: bool = False,
) -> list[str]:
    """Return the lines that fit: priorities, this session's latest topics, flags, the rest."""
    if not now.topics:
        return ["No topics in the last 48 hours."]

    def group(topic: Topic) -> str:
        if topic.mark == "priority":
            return "Marked as a priority by the user:"
        if session and topic.session == session:
            return "Topics of this session, in the user's words:"
        return f"Topics of the last 48 hours{', other sessions' if session else ''}:"

    def sort_key(topic: Topic) -> tuple[bool, bool]:
        return topic.mark != "priority", not session or topic.session != session

    several = len({topic.project for topic in now.topics} - {None}) > 1
    wanted = sorted(now.topics, key=lambda topic: (sort_key(topic), -topic.end))
    kept: dict[str, list[str]] = {}
    headings: set[str] = set()
    remaining -= _FOOTER_SIZE
    full = remaining

    def add_topics(topics: Sequence[Topic], spare: int = 0) -> None:
        nonlocal remaining
        for topic in topics:
            line = _topic_line(topic, formatter, several, detailed)
            cost = size([line, *({group(topic)} - headings)])
            if topic.id not in kept and cost <= remaining - spare:
                kept[topic.id], remaining = [line], remaining - cost
                headings.add(group(topic))

    def add_flags(topics: Sequence[Topic]) -> None:
        nonlocal remaining
        for topic in topics:
            lines = [_flag_line(line, topic, formatter, detailed) for line in topic.flagged]
            if detailed and topic.ending:
                when = formatter.time(topic.ending.at, "%H:%M")
                text = formatter.label(topic.ending.text, 200)
                lines.append(f'  {when} {topic.ending.label}: "{text}"')
            while size(lines) > remaining:
                del lines[0]
            if topic.id in kept:
                kept[topic.id] += lines
                remaining -= size(lines)

    priorities = [topic for topic in wanted if topic.mark == "priority"]
    others = wanted[len(priorities) :]
    add_topics(priorities[:1])
    add_topics(priorities, spare=full // 3 if others else 0)
    add_topics(others[:_FIRST_TOPICS])
    add_flags(priorities + others[:_FIRST_TOPICS])
    add_topics(wanted)
    add_flags(others[_FIRST_TOPICS:])

    lines: list[str] = []
    for topic in sorted(now.topics, key=sort_key):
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
    facts: Sequence[Fact], formatter: ContextFormatter, remaining: int
) -> tuple[list[str], list[Fact]]:
    """Return lines for the facts that fit whole, and those facts. Half a fact can mislead."""
    lines, kept = ["Facts that the user stated or saved:"], []
    for fact in facts:
        line = fact_line(fact, formatter)
        if size([*lines, line]) <= remaining:
            lines.append(line)
            kept.append(fact)
    return (lines if kept else []), kept


def fact_line(fact: Fact, formatter: ContextFormatter) -> str:
    """Return a fact whole, saying so if a newer one contradicts it."""
    older = " (older, and in conflict with a newer fact)" * bool(fact.conflicts_with)
    return f"- {fact.category}: {' '.join(formatter.mask(fact.text).split())}{older}"


def _topic_line(
    topic: Topic, formatter: ContextFormatter, with_project: bool, with_id: bool
) -> str:
    annotations = [
        "added by the user" if topic.message_id is None else "",
        "" if topic.role == "user" else f"said by the {topic.role}",
        "done" if topic.mark == "done" else "",
        formatter.folder(topic.project) if with_project else "",
        f"id {formatter.label(topic.id, 200)}" if with_id and topic.message_id else "",
    ]
    after = f" ({', '.join(filter(None, annotations))})" if any(annotations) else ""
    return f'- {formatter.time(topic.at)} "{" ".join(topic.headline.split())}"{after}'


def _flag_line(
    line: FlaggedSentence, topic: Topic, formatter: ContextFormatter, with_id: bool
) -> str:
    words = "the line above" if line.text == topic.headline else f'"{" ".join(line.text.split())}"'
    after = f" (id {formatter.label(line.message_id, 200)})" if with_id else ""
    return f"  {formatter.time(line.at, '%H:%M')} {line.kind} ({line.role}): {words}{after}"
