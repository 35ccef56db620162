"""Read, rank and change facts."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from heapq import nlargest
from math import log
from typing import TYPE_CHECKING

from msgspec.structs import replace

from indexing.archive.journal import Journal, JournalEvent
from indexing.archive.lock import FOREVER, locked
from indexing.clock import DAY_MS, from_ms, stamp, to_ms
from indexing.errors import LmemError
from indexing.facts import similarity
from indexing.facts.fact import (
    MAX_LENGTH,
    USUAL_IMPORTANCE,
    Category,
    Fact,
    FactCandidate,
    FactConflict,
    Keep,
    Origin,
    State,
    guess_category,
)
from indexing.facts.ledger import FactLedgerReader, FactRecord
from indexing.projects import ProjectMap

if TYPE_CHECKING:
    from indexing.facts.fact_vectors import FactVectors
    from indexing.indexed_archive import IndexedArchive

ARCHIVED_BELOW = 0.1
ID_LENGTH = 10
# Similarity thresholds for a conflict: SUSPECT to ask a model, LIKELY to show the user.
SUSPECT, LIKELY = 0.5, 0.62
_SAME_MEANING = 0.85
_RELEVANT_MEANING = 0.22
_SUSPECTS_PER_FACT = 3
_PROMPT_LENGTH = 2000
_PROMPT_TERMS = 40


class FactStore:
    """The facts of an archive. Every call sees the current journal, whichever process wrote it."""

    def __init__(self, archive: "IndexedArchive") -> None:
        self._archive = archive
        self._now = archive.settings.now
        self._half_life_ms = archive.settings.config.facts.half_life_days * DAY_MS
        self._journal = Journal(archive.layout, "facts")
        self._reader = FactLedgerReader(archive.layout, self._journal)

    def all(self, at: datetime | None = None) -> list[Fact]:
        """Return facts in every state, oldest first, as they would be at `at` if left unused."""
        records, now = self._records(), to_ms(at or self._now())
        names = sorted(records, key=lambda name: (records[name].added[0], records[name].said, name))
        return [self._fact(name, records, now) for name in names]

    def get(self, id: str) -> Fact:
        """Return the fact with this id or unique id prefix."""
        records, start = self._records(), id.strip().lower()
        names = [name for name in records if start and name.startswith(start)]
        if len(names) != 1:
            problem = f"{len(names)} facts' ids begin with" if names else "no fact has the id"
            raise LmemError(f'{problem} "{id}"; `lmem facts list --all` shows them')
        return self._fact(names[0], records, to_ms(self._now()))

    def top(
        self, prompt: str, limit: int = 5, by_meaning: bool = False, project: str | None = None
    ) -> list[Fact]:
        """Return relevant facts, best first, then the strongest others, marked `filler`.

        With a project's folder, other projects' facts are left out unless they are pinned.
        Of two facts that may conflict, the newer comes first.
        """
        records, now = self._records(), to_ms(self._now())
        applies = self._applies_in(project)

        def holds(name: str) -> bool:
            return name in strengths and (records[name].pinned or applies(records[name]))

        strengths = {
            name: strength
            for name, record in records.items()
            if (strength := self._strength(record, now)) >= ARCHIVED_BELOW
            and (record.retired is None or not _retired(name, records))
        }
        if len(prompt) > _PROMPT_LENGTH:  # the question is before or after what was pasted
            prompt = f"{prompt[: _PROMPT_LENGTH // 2]}\n{prompt[-_PROMPT_LENGTH // 2 :]}"
        relevance = _term_scores(prompt, {name: records[name].terms for name in strengths})
        if by_meaning and prompt.strip():
            for name, cosine in self._cosines(prompt, records).items():
                if cosine >= _RELEVANT_MEANING:
                    relevance[name] = relevance.get(name, 0) / 2 + cosine

        def score(name: str) -> tuple[bool, float, int, str]:
            record = records[name]
            prior = 0.25 * _importance(record) + 0.15 * strengths[name] + 0.15 * record.pinned
            return name in relevance, relevance.get(name, 0) + prior, record.said, name

        best: dict[str, str] = {}  # by text: two machines may each have learned the same thing
        for name in filter(holds, sorted(strengths, key=score, reverse=True)):
            if len(best) >= limit:
                break
            best.setdefault(records[name].text, name)
        newer = {
            old: new
            for old, new in self._conflicting_ids(records, LIKELY)
            if holds(old) and holds(new) and records[old].text != records[new].text
        }
        newer_of_relevant = {new for old, new in newer.items() if old in relevance}
        ranked: list[str] = []
        for name in best.values():
            chain = [name]
            while chain[0] in newer:
                chain.insert(0, newer[chain[0]])
            ranked += chain
        return [
            replace(
                self._fact(name, records, now),
                filler=name not in relevance and name not in newer_of_relevant,
                conflicts_with=newer.get(name),
            )
            for name in list(dict.fromkeys(ranked))[:limit]
        ]

    def use(self, facts: Iterable[Fact]) -> None:
        """Renew facts that were sent to a model. Skipped if the journal is locked or unwritable."""
        records, today = self._records(), to_ms(self._now()) // DAY_MS
        used = {fact.id for fact in facts if not fact.filler} & records.keys()
        if due := sorted(name for name in used if records[name].renewed // DAY_MS < today):
            with suppress(LmemError):
                self._write({"op": "use", "facts": due}, wait=0)

    def add(
        self,
        text: str,
        *,
        category: Category | None = None,
        importance: float | None = None,
        message_id: str | None = None,
        project: str | None = None,
    ) -> Fact:
        """Add a fact and return it. A duplicate reinforces and returns the existing fact.

        With a project's folder, it holds only in that project.
        """
        text = _validated_text(text)
        category = category or guess_category(text)
        if category not in USUAL_IMPORTANCE:
            raise LmemError(f'unknown category "{category}"; use {", ".join(USUAL_IMPORTANCE)}')
        importance = USUAL_IMPORTANCE[category] if importance is None else importance
        if not 0 <= importance <= 1:
            raise LmemError(f"importance must be between 0 and 1, not {importance}")
        said = to_ms(self._now())
        statement = FactCandidate(
            new_id(), text, category, importance, message_id, said, "user", project or None
        )
        with locked(self._archive.layout, "facts", FOREVER):
            return self.get(self._record_candidate(statement))

    def learn(self, statements: Sequence[FactCandidate]) -> list[Fact]:
        """Store one message's candidates unless it already gave facts. Return the new facts."""
        with locked(self._archive.layout, "facts", FOREVER):
            if not statements or statements[0].message_id in self.source_messages(
                statements[0].origin
            ):
                return []
            return [self.get(s.id) for s in statements if self._record_candidate(s) == s.id]

    def source_messages(self, origin: Origin) -> set[str]:
        """Return the ids of messages that gave facts through this origin or the user."""
        sources = self._reader.current().sources
        return sources.get(origin, set()) | sources.get("user", set())

    def edit(self, id: str, text: str) -> Fact:
        """Reword a fact and check it for conflicts again."""
        fact, text = self.get(id), _validated_text(text)
        if text != fact.text:
            applies = self._applies_in(fact.project)
            others = {n: r for n, r in self._records().items() if n != fact.id and applies(r)}
            edit = {"op": "edit", "fact": fact.id, "text": text, "message_id": fact.message_id}
            self._write(
                edit, *self._conflict_events(fact.id, text, others, self._cosines(text, others))
            )
        return self.get(fact.id)

    def remove(self, id: str) -> Fact:
        """Archive a fact."""
        return self._change(id, op="remove")

    def restore(self, id: str) -> Fact:
        """Reactivate an archived or replaced fact."""
        return self._change(id, op="restore")

    def pin(self, id: str, pinned: bool) -> Fact:
        """Exempt a fact from decay, or end the exemption."""
        return self._change(id, op="pin", pinned=pinned)

    def conflicts(self, likeness: float = LIKELY) -> list[FactConflict]:
        """Return the unresolved pairs that are at least this similar, oldest first."""
        records, now = self._records(), to_ms(self._now())
        pairs = (
            FactConflict(self._fact(old, records, now), self._fact(new, records, now))
            for old, new in self._conflicting_ids(records, likeness)
        )
        return [pair for pair in pairs if pair.old.state == pair.new.state == "active"]

    def _conflicting_ids(
        self, records: dict[str, FactRecord], likeness: float
    ) -> list[tuple[str, str]]:
        """Return the ids of each unresolved pair, in any state, the one said earlier first."""
        found = []
        pairs = self._reader.current().pairs
        for pair in sorted(pairs, key=lambda pair: (pairs[pair][0][0], -pairs[pair][1], pair)):
            (order, _), score = pairs[pair]
            names = pair.split(" ")
            if score >= likeness and all(
                n in records and records[n].edited <= order for n in names
            ):
                old, new = sorted(names, key=lambda name: (records[name].said, records[name].added))
                found.append((old, new))
        return found

    def settle(self, conflict: FactConflict, keep: Keep, origin: Origin = "user") -> None:
        """Resolve a conflict by keeping the old fact, the new one or both."""
        kept, lost = conflict.new.id, conflict.old.id
        if keep == "old":
            kept, lost = lost, kept
        op = "both" if keep == "both" else "replace"
        verdict: JournalEvent = {"op": op, "fact": lost, "other": kept, "origin": origin}
        self._write(verdict, {"op": "use", "facts": [kept]})

    def _record_candidate(self, statement: FactCandidate) -> str:
        """Record a candidate as a new fact or as a repeat, and return the fact's id."""
        records, words = self._records(), similarity.terms(statement.text)
        cosines = self._cosines(statement.text, records)
        applies = self._applies_in(statement.project)
        records = {name: record for name, record in records.items() if applies(record)}
        said = stamp(from_ms(statement.said))
        source = {"message_id": statement.message_id, "said": said, "origin": statement.origin}
        for name, record in records.items():
            if record.project and not statement.project:
                continue  # said of everything now, so the project's fact does not cover it
            known = record.terms.split()
            if (
                record.text == statement.text
                or similarity.same_statement(words, known)
                or (cosines.get(name, 0) >= _SAME_MEANING and similarity.adds_nothing(words, known))
            ) and not _restates_retired(statement, name, records):
                self._write({"op": "repeat", "fact": name, **source})
                return name
        added = {
            "op": "add",
            "fact": statement.id,
            "text": statement.text,
            "category": statement.category,
            "importance": statement.importance,
        } | ({"project": statement.project} if statement.project else {})
        self._write(
            added | source, *self._conflict_events(statement.id, statement.text, records, cosines)
        )
        return statement.id

    def _conflict_events(
        self, id: str, text: str, records: dict[str, FactRecord], cosines: dict[str, float]
    ) -> list[JournalEvent]:
        """Return journal events for the facts that the text may contradict."""
        words = similarity.terms(text)
        scored = [
            (similarity.conflict_score(words, record.terms.split(), cosines.get(name, 0)), name)
            for name, record in records.items()
            if not _retired(name, records) and record.text != text
        ]
        return [
            {"op": "suspect", "fact": id, "other": name, "likeness": round(likeness, 2)}
            for likeness, name in nlargest(_SUSPECTS_PER_FACT, scored)
            if likeness >= SUSPECT
        ]

    def _applies_in(self, project: str | None) -> Callable[[FactRecord], bool]:
        """Return a predicate for the facts that hold in a project. With none, all facts pass."""
        if not project:
            return lambda record: True

        def applies(record: FactRecord) -> bool:
            folder = record.project or self._source_folder(record)
            if not folder or self._projects.same_as(project)(folder):
                return True
            from indexing.facts.rules import project_of

            return not (record.project or project_of(record.text, folder))

        return applies

    def _source_folder(self, record: FactRecord) -> str | None:
        """Return where a fact was said. That stands in for the project of one stored without."""
        ref = self._archive.catalog.by_id(record.message_id) if record.message_id else None
        sessions = self._archive.catalog.sessions([ref.session]) if ref else ()
        return next((session.project for session in sessions), None)

    @cached_property
    def _projects(self) -> ProjectMap:
        return ProjectMap(self._archive.layout)

    def _change(self, id: str, **fields: object) -> Fact:
        name = self.get(id).id
        self._write({**fields, "fact": name})
        return self.get(name)

    def _write(self, *events: JournalEvent, wait: float = FOREVER) -> None:
        # Later than everything seen, even if the clock stands still or another machine's is ahead.
        now = self._now()
        order = max(to_ms(now), self._reader.current().order + 1)
        self._journal.add(now, *({"order": order, **event} for event in events), wait=wait)

    def _records(self) -> dict[str, FactRecord]:
        return {name: r for name, r in self._reader.current().records.items() if r.exists}

    def _fact(self, name: str, records: dict[str, FactRecord], now: int) -> Fact:
        record = records[name]
        strength, successor = self._strength(record, now), None
        state: State = "active" if strength >= ARCHIVED_BELOW else "archived"
        if _retired(name, records):
            strength, state = 0.0, "replaced" if record.replaced_by else "archived"
            successor = record.replaced_by if record.replaced_by in records else None
        return Fact(
            id=name,
            text=record.text,
            category=record.category,
            importance=round(_importance(record), 2),
            state=state,
            message_id=record.message_id,
            strength=strength,
            pinned=record.pinned,
            replaced_by=successor,
            project=record.project,
        )

    def _strength(self, record: FactRecord, now: int) -> float:
        if record.pinned or now <= record.renewed:
            return 1.0
        half_life = self._half_life_ms * (0.5 + _importance(record))
        return float(0.5 ** ((now - record.renewed) / half_life))

    def _cosines(self, text: str, records: dict[str, FactRecord]) -> dict[str, float]:
        if not (records and self._vectors):
            return {}
        cosines = self._vectors.cosines(text, [record.text for record in records.values()])
        return dict(zip(records, cosines, strict=True))

    @cached_property
    def _vectors(self) -> "FactVectors | None":
        from indexing.facts.fact_vectors import open_vectors

        return open_vectors(self._archive)


def new_id() -> str:
    """Return a random fact id."""
    return os.urandom(ID_LENGTH // 2).hex()


def _validated_text(text: str) -> str:
    text = text.strip()
    if not text:
        raise LmemError("a fact needs some text")
    if len(text) > MAX_LENGTH:
        raise LmemError(
            f"a fact is one statement of at most {MAX_LENGTH:,} characters, "
            f"and this has {len(text):,}"
        )
    return text


def _importance(record: FactRecord) -> float:
    if not record.repeats:
        return record.importance
    return min(1.0, record.importance + 0.05 * len(record.repeats))


def _retired(name: str, records: dict[str, FactRecord]) -> bool:
    """Return whether a fact is removed or replaced. Of opposite resolutions, the later wins."""
    record = records[name]
    rival = records.get(record.replaced_by or "")
    overruled = rival is not None and rival.replaced_by == name and rival.moved > record.moved
    return record.retired is not None and not overruled


def _restates_retired(statement: FactCandidate, name: str, records: dict[str, FactRecord]) -> bool:
    """Return whether the candidate restates a retired fact after it was retired."""
    if not _retired(name, records):
        return False
    record = records[name]
    successor = records.get(record.replaced_by or "")
    ended = successor.said if successor else record.retired or 0
    return statement.origin == "user" or statement.said > ended


def _term_scores(prompt: str, facts: dict[str, str]) -> dict[str, float]:
    """Score from 0 to 1 each fact that shares a term with the prompt, weighting terms by IDF."""
    words = similarity.terms(prompt)
    everything = "".join(facts.values())
    counts = {word: n for word in similarity.subject(words) if (n := everything.count(f" {word} "))}
    weights: dict[str, float] = {}
    for word in sorted(counts, key=lambda word: (counts[word], word))[:_PROMPT_TERMS]:
        spaced, idf = f" {word} ", log(1 + len(facts) / counts[word]) / log(1 + len(facts))
        for name in [name for name, known in facts.items() if spaced in known]:
            weights[name] = weights.get(name, 0) + idf
    return {name: weight / (weight + 1) for name, weight in weights.items()}
