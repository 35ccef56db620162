"""Answer a prompt that refers to the past, with the last work, whole turns or excerpts."""

from msgspec.structs import replace

from indexing.index.catalog import ArchiveScope
from indexing.index.context_queries import without_huge
from indexing.index.flags import PROMPT
from indexing.index.turn_queries import with_flag
from indexing.llm_context.prompt_recall import HistoryRequest
from indexing.llm_context.quoting import ContextFormatter, size
from indexing.llm_context.session_state import CurrentSession
from indexing.message import Message, make_id
from indexing.retrieval.answer import SearchHit, SearchResult
from indexing.topics.pastes import typed_text

RECENT_MESSAGES = 150_000
_HITS = 12
_FEW_HITS = 3
_TURNS = 2
_TURN_LENGTH = 900
_PERIOD_TURN_LENGTH = 420
_SHORTEST_ANSWER = 150


class PromptAnswer:
    """Searches the project's conversation text for one request.

    With `own_session`, even what the model has in its context may be quoted.
    """

    def __init__(
        self,
        current: CurrentSession,
        request: HistoryRequest,
        formatter: ContextFormatter,
        by_meaning: bool,
        own_session: bool,
    ) -> None:
        self._current, self._request, self._formatter = current, request, formatter
        self._by_meaning, self._own_session = by_meaning, own_session
        self._query = request.query
        self._where = " in this project" * (current.project is not None)

    def lines(self, length: int) -> list[str]:
        """Return the answer's lines; none if nothing is sure enough to help."""
        kind, query = self._request.kind, self._query
        if length < _SHORTEST_ANSWER:
            return []
        if kind == "catch_up":
            return self._last_work(length)
        # "The function that we discussed earlier" is most likely in this very conversation.
        if not self._request.explicit and not query.phrase and self._is_in_context():
            return []
        result = self._best_result()
        if kind == "question" and not query.terms and (period := self._period(result, length)):
            return period
        if len(kept := self._worth_quoting(result)) < len(result.hits):
            result = replace(result, hits=kept, total=len(kept), more=False)
        if not result.hits and (kind != "question" or self._is_in_context()):
            return []
        if kind == "as_before":
            is_partial = all(hit.weak or hit.match != "exact" for hit in result.hits)
            return [] if is_partial and self._is_in_context() else self._turns(result, length)
        if kind == "mention" and all(hit.weak for hit in result.hits):  # a request, by its words
            return self._turns(result, length)
        return self._excerpts(result, length)

    def _worth_quoting(self, result: SearchResult) -> list[SearchHit]:
        """Return the sure hits. Failing those, a question gets the few that have most words."""
        kind, terms = self._request.kind, result.query.terms
        sure = [hit for hit in result.hits if not hit.weak]
        if kind == "mention":
            sure = [hit for hit in sure if hit.rank <= _FEW_HITS and terms]
        elif not self._request.explicit:
            sure = [hit for hit in result.hits if self._terms_asked(hit.message) == len(terms) > 0]
        if sure or not self._request.explicit:
            return sure
        if kind == "mention":  # its other words are about the new task
            return [
                hit
                for hit in result.hits
                if self._terms_asked(hit.message) >= max(2, len(terms) // 2)
            ][:_FEW_HITS]
        if result.query.phrase and kind == "question":
            return result.hits
        return [
            hit
            for hit in result.hits
            if hit.rank <= _FEW_HITS and 2 * self._terms_in(hit.message.text) > len(terms)
        ]

    def _terms_in(self, text: str) -> int:
        from indexing.retrieval.highlight import FoldedText

        return sum(map(FoldedText(text).contains, self._query.terms))

    def _terms_asked(self, message: Message | None) -> int:
        """Return how many of the terms the person typed in a message, outside any paste."""
        if message is None or not message.typed or message.kind == "command":
            return 0
        return self._terms_in(typed_text(message.unpasted_text))

    def _last_work(self, length: int) -> list[str]:
        from indexing.llm_context.last_work import find_last_work, last_work_lines

        scope, among = self._query.scope, self._query.scope.sessions
        if self._query.terms:
            found, wanted = self._best_result().hits, len(self._query.terms)
            # A request names its work, where a reply may only touch on it.
            hits = [hit for hit in found if self._terms_asked(hit.message) == wanted]
            if not (hits or self._request.explicit):
                return []
            hits = hits or [hit for hit in found if not hit.weak and hit.rank <= _FEW_HITS]
            among = tuple({hit.entry.session for hit in hits}) or among
        elif among and (own := self._current.project_sessions()) is not None:
            among = tuple({*among} & {*own})
        ending = find_last_work(self._current, among=among, end=scope.end, prefer_others=True)
        ending = ending or find_last_work(self._current, prefer_others=True)
        if ending is None:
            return [f"No earlier work is archived{self._where}."] * self._request.explicit
        is_told = make_id(ending.session.name) in self._current.state.reported
        if is_told and not self._request.explicit:  # the start has just said it
            return []
        title = f"The last work{self._where}"
        last = self._current.last_prompt()
        if last and ending.session.name != self._current.name and ending.end < last.at:
            title += " before this session's own"
        return last_work_lines(ending, title, self._formatter, length, detailed=True)

    def _turns(self, result: SearchResult, length: int) -> list[str]:
        """Return the turns of the best hits, those that changed files first."""
        from indexing.llm_context.turn_lines import turn_lines
        from indexing.sessions.turns import TurnReader

        reader = TurnReader(self._current.catalog)
        ranked = sorted(result.hits, key=lambda hit: hit.rank)
        # A second turn on only part of the subject would be another piece of work.
        best = [hit for hit in ranked if hit.match == "exact"][: 2 * _TURNS] or ranked[:1]
        # A request names its work, where a reply may only touch on it.
        best = [hit for hit in best if hit.message.typed] or best
        found = {turn.id: turn for hit in best if (turn := reader.of(hit.entry))}.values()
        most = max((self._terms_asked(turn.prompt) for turn in found), default=0)
        closest = [turn for turn in found if self._terms_asked(turn.prompt) == most]
        turns = sorted(closest, key=lambda turn: not turn.files)[:_TURNS]
        lines = [f"Done before{self._where}:"]
        room = min((length - size(lines)) // (len(turns) or 1), _TURN_LENGTH)
        for turn in sorted(turns, key=lambda turn: turn.start):
            lines += turn_lines(turn, self._formatter, room)
        return lines if len(lines) > 1 else []

    def _period(self, result: SearchResult, length: int) -> list[str]:
        """Return a period's last turns if tools ran in them, since excerpts would be narration."""
        from indexing.llm_context.excerpt_lines import describe_query
        from indexing.llm_context.last_work import is_work
        from indexing.llm_context.turn_lines import turn_lines
        from indexing.sessions.turns import TurnReader

        current, asked = self._current, self._query.scope
        if self._own_session or self._query.filters or not result.hits:
            return []
        scope = ArchiveScope(sessions=self._sessions()).within(asked.start, asked.end)
        scope = with_flag(current.quotable(scope), PROMPT)
        prompts = current.catalog.entries(scope, limit=length // _PERIOD_TURN_LENGTH, newest=True)
        turns = [t for t in map(TurnReader(current.catalog).of, prompts) if t and is_work(t)]
        if not any(turn.calls for turn in turns):
            return []
        lines = [f"Done{self._where} ({describe_query(result.query, self._formatter)}):"]
        if earlier := current.catalog.count(scope) - len(prompts):
            lines.append(f"{earlier:,} earlier prompts left out; lmem's `sessions` lists them.")
        for number, turn in enumerate(turns):
            room = min((length - size(lines)) // (len(turns) - number), _TURN_LENGTH)
            lines += turn_lines(turn, self._formatter, room)
        return lines if size(lines) <= length else []

    def _excerpts(self, result: SearchResult, length: int) -> list[str]:
        from indexing.llm_context.excerpt_lines import describe_query, excerpt_lines

        found, stop = ("Said before", ":") if result.hits else ("Nothing found", ".")
        heading = f"{found}{self._where} ({describe_query(result.query, self._formatter)}){stop}"
        if size([heading]) > length // 2:
            heading = f"{found}{self._where}{stop}"
        length -= size([heading])
        longest = max(200, length // min(4, len(result.hits) or 1) - 70)
        if result.hits and result.query.terms:
            from indexing.retrieval.outcomes import with_turns

            # What followed a hit in this session may still be in the model's context.
            others = [hit for hit in result.hits if hit.message.session != self._current.name]
            best = replace(result, hits=[hit for hit in others if hit.rank <= _TURNS])
            turns = {hit.rank: hit for hit in with_turns(self._current.catalog, best).hits}
            result = replace(result, hits=[turns.get(hit.rank, hit) for hit in result.hits])
        with_project = self._current.project is None
        lines = excerpt_lines(
            result, self._formatter, length, longest=longest, with_project=with_project
        )
        return [heading, *lines]

    def _sessions(self) -> tuple[int, ...] | None:
        """Return the project's sessions that the query allows; None for any."""
        own, asked = self._current.project_sessions(), self._query.scope.sessions
        if own is None or asked is None:
            return asked if own is None else own
        return tuple(sorted({*own} & {*asked}))

    def _best_result(self) -> SearchResult:
        query, own, sessions = self._query, self._current.project_sessions(), self._sessions()
        # Search recent messages first: a common word costs 50 ms per million messages.
        horizon = self._current.catalog.start_of_newest(RECENT_MESSAGES)
        if not query.phrase:
            result = self._search(horizon, None, sessions)
            if (
                horizon is not None
                and not _has_strong_hit(result)
                and self._older_has_missing_term(result, horizon)
            ):
                result = max(result, self._search(None, horizon, sessions), key=_has_strong_hit)
            return result
        result = self._search(query.scope.start, query.scope.end, sessions)
        # People misremember the day.
        if query.terms and not result.hits and self._request.kind != "mention":
            wider = self._search(horizon, None, own)
            if _has_strong_hit(wider) and not self._is_in_context():
                return replace(wider, hits=[replace(hit, outside=True) for hit in wider.hits])
        return result

    def _search(
        self, start: int | None, end: int | None, sessions: tuple[int, ...] | None
    ) -> SearchResult:
        current, scope = self._current, replace(self._query.scope, start=start, end=end)
        scope = replace(scope, sessions=sessions)
        if self._own_session:
            return self._recall(without_huge(scope.within(None, current.end)))
        return self._recall(current.quotable(scope))

    def _is_in_context(self) -> bool:
        """Return True if the model's own context holds a good match."""
        if self._own_session or self._current.row is None:
            return False
        asked = self._query.scope
        scope = without_huge(self._current.in_context()).within(asked.start, asked.end)
        return _has_strong_hit(self._recall(scope))

    def _recall(self, scope: ArchiveScope) -> SearchResult:
        from indexing.retrieval.engine import recall

        archive, query = self._current.archive, self._query
        if scope.attr_ids is None:
            scope = replace(scope, attr_ids=archive.catalog.attr_ids_of_type("text"))
        # Given a phrase, `recall` would widen to the whole archive, which a hook has no time for.
        narrow = replace(query, scope=scope, phrase="")
        meaning = self._by_meaning
        result = recall(archive, narrow, limit=_HITS, meaning="auto" if meaning else "never")
        # The same question, asked before, matches best of all and answers nothing.
        asked = self._request.prompt.strip()
        hits = [hit for hit in result.hits if hit.message.text.strip() != asked]
        return replace(
            result,
            query=replace(result.query, scope=query.scope, phrase=query.phrase),
            hits=hits,
            total=result.total - (len(result.hits) - len(hits)),
        )

    def _older_has_missing_term(self, recent: SearchResult, horizon: int) -> bool:
        """Return True if older messages contain a term that the recent hits lack.

        Such a term is rare, so the look-up is cheap.
        """
        from indexing.retrieval.highlight import FoldedText
        from indexing.retrieval.selection import ExactSelection, SearchContext

        texts = [FoldedText(hit.message.text) for hit in recent.hits]
        lacking = [
            term for term in recent.query.terms if not any(text.contains(term) for text in texts)
        ]
        context = SearchContext(self._current.catalog)
        older = replace(recent.query, scope=ArchiveScope(end=horizon))
        key_range = ExactSelection(context, older).key_range
        return bool(context.text_index.keys(context.text_index.any_of(lacking), key_range, 1))


def _has_strong_hit(result: SearchResult) -> bool:
    return not all(hit.weak for hit in result.hits)
