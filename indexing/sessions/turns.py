"""Derive turns and tool calls from the index, reading only the text that they show."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

from indexing.index import turn_queries as queries
from indexing.index.call_queries import result_keys
from indexing.index.catalog import ArchiveScope, MessageCatalog, MessageRef
from indexing.index.flags import ANSWER, CALL, COMMIT, EDIT, FAILED, OPENS_TURN, REPLY, RESULT
from indexing.index.turn_queries import Position, UsageRow, after, session_span, with_flag
from indexing.message import Message, TokenUsage
from indexing.sessions.types import ChangedFile, Turn
from indexing.tool_calls.types import ToolCall

_Row = tuple[int, int, int]
_ACTIVITY = OPENS_TURN | ANSWER | REPLY | CALL | RESULT


class TurnReader:
    """Builds turns. Nothing about a turn is stored, so late records need no repair."""

    def __init__(self, catalog: MessageCatalog) -> None:
        self._catalog = catalog

    def of(self, ref: MessageRef) -> Turn | None:
        """Return the turn that holds a message; None if nothing was said or done around it."""
        prompt = queries.prompt_before(self._catalog, ref.session, after(ref))
        following = queries.prompt_from(self._catalog, ref.session, after(ref))
        start, end = (edge.order if edge else None for edge in (prompt, following))
        return next(iter(self.between(ref.session, start, end)), None)

    def in_session(self, session: int, tail: int = 0) -> list[Turn]:
        """Return a session's turns, or its last `tail`."""
        return self.between(session, self.tail_start(session, tail), None)

    def in_scope(self, scope: ArchiveScope) -> list[Turn]:
        """Return the whole turns whose prompts are in a scope, in order."""
        prompts: dict[int, list[MessageRef]] = defaultdict(list)
        for ref in queries.prompt_refs(self._catalog, scope):
            prompts[ref.session].append(ref)
        turns = []
        for session, refs in prompts.items():
            following = queries.prompt_from(self._catalog, session, after(refs[-1]))
            found = self.between(session, refs[0].order, following.order if following else None)
            wanted = set(refs)
            turns += [turn for turn in found if turn.first in wanted]
        return sorted(turns, key=lambda turn: turn.first.order)

    def tail_start(self, session: int, tail: int) -> Position | None:
        """Return where a session's last `tail` turns begin; None for the whole session."""
        scope = with_flag(session_span(session), OPENS_TURN)
        prompts = self._catalog.entries(scope, limit=min(tail, 1 << 31), newest=True)
        return prompts[0].order if 0 < tail == len(prompts) else None

    def between(
        self, session: int, start: Position | None, end: Position | None, *, shared: bool = True
    ) -> list[Turn]:
        """Return a session's turns, cut to two positions. A cut turn keeps its prompt."""
        catalog, scope = self._catalog, session_span(session, start, end, shared=shared)
        groups = _split_at_prompts(queries.flagged_positions(catalog, scope))
        if not groups:
            return []
        prompts: list[int | None] = [g[0][1] if g[0][2] & OPENS_TURN else None for g in groups]
        if start and prompts[0] is None:
            earlier = queries.prompt_before(catalog, session, start)
            prompts[0] = earlier.key if earlier else None
        following = queries.prompt_from(catalog, session, end) if end else None
        prompts.append(following.key if following else None)
        replies = [next((k for _, k, flags in reversed(g) if flags & REPLY), None) for g in groups]
        keys = [key for key in (*prompts, *replies) if key is not None]
        keys += [group[0][1] for group in groups]
        answers = [[key for _, key, flags in group if flags & ANSWER] for group in groups]
        keys += [key for found in answers for key in found]
        refs = {r.key: r for r in catalog.by_keys({*keys, *(group[-1][1] for group in groups)})}
        read = catalog.read([refs[key] for key in sorted({*keys} & refs.keys())])
        texts: dict[int | None, Message] = {ref.key: message for ref, message in read}

        changes = defaultdict(list)
        has_edits = any(flags & EDIT for group in groups for _, _, flags in group)
        for key, *change in queries.changed_paths(catalog, scope) if has_edits else ():
            changes[key].append(ChangedFile(*change))  # type: ignore[arg-type]
        committing = [key for group in groups for _, key, flags in group if flags & COMMIT]
        calls = read_calls(catalog, catalog.by_keys(committing)) if committing else {}
        usage = self._usage_by_turn(session, [group[0][:2] for group in groups], start, end)

        turns = []
        for n, group in enumerate(groups):
            if (first := texts.get(group[0][1])) is None or group[-1][1] not in refs:
                continue  # removed by a writer since the first query
            prompt = texts.get(prompts[n])
            turn = Turn(
                session=first.session,
                first=refs[group[0][1]],
                last=refs[group[-1][1]],
                id=(prompt or first).id,
                prompt=prompt,
                reply=texts.get(replies[n]),
                next_prompt=texts.get(prompts[n + 1]),
                answers=tuple(texts[key] for key in answers[n] if key in texts),
                end=next(at for at, _, flags in reversed(group) if flags & _ACTIVITY),
                calls=sum(1 for row in group if row[2] & CALL),
                failed=sum(1 for row in group if row[2] & FAILED),
                files=merge_files(c for row in group if row[1] in changes for c in changes[row[1]]),
                commits=tuple(c for row in group if row[1] in calls for c in calls[row[1]].commits),
                usage=usage_by_model(usage[n]),
            )
            turns.append(turn)
        return turns

    def _usage_by_turn(
        self, session: int, starts: list[Position], start: Position | None, end: Position | None
    ) -> list[list[UsageRow]]:
        found: list[list[UsageRow]] = [[] for _ in starts]
        times = start[0] if start else None, end[0] + 1 if end else None
        for row in queries.usage_rows(self._catalog, [session], *times):
            position = row.at, row.key
            if (start is None or position >= start) and (end is None or position < end):
                found[max(bisect_right(starts, position) - 1, 0)].append(row)
        return found


def read_calls(catalog: MessageCatalog, refs: Sequence[MessageRef]) -> dict[int, ToolCall]:
    """Return these calls with their results, by key."""
    from indexing.tool_calls.interpret import interpret_call

    pairs = result_keys(catalog, (ref.key for ref in refs))
    wanted = sorted([*refs, *catalog.by_keys(pairs.values())], key=lambda ref: ref.key)
    texts: dict[int | None, Message] = {ref.key: message for ref, message in catalog.read(wanted)}
    keys = [ref.key for ref in refs if ref.key in texts]
    return {key: interpret_call(texts[key], texts.get(pairs.get(key))) for key in keys}


def merge_files(changes: Iterable[ChangedFile]) -> tuple[ChangedFile, ...]:
    """Sum changes by path, in the order in which the files were first changed."""
    totals: dict[str, ChangedFile] = {}
    for change in changes:
        if old := totals.get(change.path):
            added, removed = old.added + change.added, old.removed + change.removed
            totals[change.path] = ChangedFile(change.path, added, removed)
        else:
            totals[change.path] = change
    return tuple(totals.values())


def usage_by_model(rows: Iterable[UsageRow]) -> dict[str, TokenUsage]:
    """Sum requests' tokens by model."""
    counts = defaultdict(list)
    for row in rows:
        counts[row.model].append((row.input, row.output, row.cache_read, row.cache_write))
    sums = {model: [sum(c) for c in zip(*found, strict=True)] for model, found in counts.items()}
    return {model: TokenUsage(n[0], n[1], n[2], n[3]) for model, n in sums.items() if any(n)}


def _split_at_prompts(rows: list[_Row]) -> list[list[_Row]]:
    """Group rows into turns, leaving out the metadata that precedes the first activity."""
    first = next((n for n, row in enumerate(rows) if row[2] & _ACTIVITY), None)
    if first is None:
        return []
    starts = sorted({first, len(rows), *(n for n, row in enumerate(rows) if row[2] & OPENS_TURN)})
    return [rows[start:end] for start, end in pairwise(starts)]
