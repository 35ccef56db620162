"""Sessions and projects (`p`), narrowed by name at once, and by a query when typing pauses."""

import re
from collections.abc import Hashable, Sequence

import msgspec
from msgspec.structs import replace

from indexing.facade.search import SearchHit, excerpt, highlights
from indexing.facade.timeline import Session, SessionFilter, SessionRow, Turn
from indexing.memory import Memory, Settings
from indexing.text.normalize import fold
from lmem_tui.browser.lists.model import ListModel, ListPage, ListSubject, ListTarget
from lmem_tui.browser.lists.outline import prompt_label
from lmem_tui.browser.lists.preview import PreviewBuilder, line_counts
from lmem_tui.browser.theme import Palette
from lmem_tui.browser.widgets.row_list import ListLine
from lmem_tui.formatting import clock_label, counted, one_line, project_label
from lmem_tui.session_labels import duration_label
from lmem_tui.transcript import session_label

_LISTED_PROJECTS = 3
_PREVIEWED = 100


class ProjectRow(msgspec.Struct, frozen=True):
    """A project with its sessions, the last active first. Without a root, it is all of them."""

    root: str | None
    sessions: Sequence[SessionRow]

    @property
    def name(self) -> str:
        return project_label(self.root) if self.root else "Everything"


class SessionDetail(msgspec.Struct, frozen=True):
    """What a session's preview shows."""

    session: Session
    turns: Sequence[Turn]
    match: tuple[str, list[tuple[int, int]]] | None = None
    """An excerpt that holds the query's words, and where they are in it."""


class _Names(msgspec.Struct, frozen=True):
    """Every session and project, with the folded text that names are matched against."""

    sessions: list[tuple[str, SessionRow]]
    projects: list[ProjectRow]


Entry = SessionRow | ProjectRow


class SessionList(ListModel[Entry, SessionDetail | ProjectRow | None]):
    """Lists sessions, the last active first. Only those near the cursor are summarized."""

    title = "Sessions"
    placeholder = "A title, a project or any query; / lists all projects"
    hints = ("o outline", "E edits", "$ commands", "R resume")
    starts_typing = True
    beside_from = 76

    def __init__(self, settings: Settings, *, filtered: bool) -> None:
        """If the timeline is `filtered`, the first row offers to show everything again."""
        super().__init__(settings)
        self._filtered = filtered
        self._names: _Names | None = None
        self._summaries: dict[str, Session] = {}
        self._current: set[str] = set()  # the summaries read since the archive last changed
        self._by_name: set[str] = set()

    def invalidate(self) -> None:
        self._names, self._current = None, set()

    def load(self, memory: Memory, query: str, *, thorough: bool) -> ListPage[Entry]:
        names = self._names = self._names or _read_names(memory)
        if not query:
            everything = [row for _, row in names.sessions]
            first = [ProjectRow(None, everything)] if self._filtered else []
            first += names.projects[:_LISTED_PROJECTS]
            return ListPage([*first, *everything], _summary(everything, names.projects))
        projects, named = _matching_names(memory, names, query)
        self._by_name = {row.name for row in named}
        rows = [row for row in named if row.by_person]
        if not thorough:
            entries: list[Entry] = [*projects, *rows]
            return ListPage(
                entries, _summary(rows, projects), partial=True, provisional=not entries
            )
        found = memory.sessions.list(query, limit=self.limit)
        self._summaries |= {session.id: session for session in found.items}
        by_number = {row.id: row for row in memory.timeline.sessions(s.number for s in found.items)}
        listed = {row.id for row in rows}
        rows += [by_number[s.number] for s in found.items if s.number in by_number.keys() - listed]
        rows += [row for row in named if not row.by_person]
        notes = () if projects or named else found.notes
        summary = "" if found.more else _summary(rows, projects)
        return ListPage([*projects, *rows], summary, notes, found.more)

    def key(self, item: Entry) -> Hashable:
        return (item.root,) if isinstance(item, ProjectRow) else item.name

    def first_cursor(self, page: ListPage[Entry]) -> int:
        sessions = (n for n, item in enumerate(page.items) if isinstance(item, SessionRow))
        return 0 if self.query.strip() or self._filtered else next(sessions, 0)

    def prepare(self, memory: Memory, items: Sequence[Entry]) -> None:
        rows = [r for r in items if isinstance(r, SessionRow) and r.name not in self._current]
        for name, session in memory.sessions.summaries(row.name for row in rows).items():
            self._summaries[name] = session
            self._current.add(name)

    def row(self, item: Entry, colours: Palette, width: int, *, short: bool) -> list[ListLine]:
        if isinstance(item, ProjectRow):
            count = [(counted(len(item.sessions), "session"), colours.muted)]
            return [ListLine([(f"▸ {item.name}", colours.primary + colours.strong)], count)]
        session, muted = self._summaries.get(item.name), colours.muted
        title = (
            one_line(item.title) or session_label(item),
            colours.text if item.by_person else muted,
        )
        when = "" if item.last is None else self.when(item.last)
        project = (project_label(item.project) or one_line(item.source), colours.primary)
        if short:
            return [ListLine([project, (" ", muted), title], [(when, muted)])]
        length = [(duration_label(session.active_ms), muted)] if session else []
        if width < 56:
            below = ListLine([(f"{when}  ", muted), project], length)
            return [ListLine([(title[0], title[1] + colours.strong)]), below]
        about = [project]
        if session:
            facts = filter(None, (session.git_branch, session.assistant))
            about += [(f" · {one_line(fact, 30)}", muted) for fact in facts]
            if session.files:
                files = (f" · {counted(len(session.files), 'file')}", muted)
                length += [files, *line_counts(session.files if width > 72 else (), colours)]
        heading = ListLine([(title[0], title[1] + colours.strong)], [(when, muted)])
        return [heading, ListLine([("  ", muted), *about], length)]

    def detail(self, memory: Memory, item: Entry) -> SessionDetail | ProjectRow | None:
        if isinstance(item, ProjectRow):
            return item
        if not (session := memory.sessions.summaries([item.name]).get(item.name)):
            return None
        match = None
        if hit := self._best_hit(memory, item):
            query = memory.search.parse(self.query)
            start, end = excerpt(query, hit, 160)
            text = one_line(hit.message.text[start:end], 400)
            match = text, highlights(query, text)
        return SessionDetail(session, memory.sessions.turns(session, tail=_PREVIEWED), match)

    def preview(self, detail: SessionDetail | ProjectRow | None, out: PreviewBuilder) -> None:
        if isinstance(detail, SessionDetail):
            preview_session(detail, self.full_time(detail.session.start), self.settings, out)
        elif detail:
            colours = out.colours
            out.line((detail.name, colours.strong))
            what = "Enter shows and searches " + (
                "only this project" if detail.root else "them all"
            )
            out.facts(detail.root, counted(len(detail.sessions), "session"), what)
            out.heading("Latest sessions")
            for row in detail.sessions[:_PREVIEWED]:
                when = "" if row.last is None else self.when(row.last)
                out.line((one_line(row.title), colours.text), right=[(when, colours.muted)])
            out.more(len(detail.sessions) - _PREVIEWED)

    def target(self, memory: Memory, item: Entry) -> ListTarget:
        if isinstance(item, ProjectRow):
            return ListTarget(only=SessionFilter(one_line(item.root or ""), project=item.root))
        hit = self._best_hit(memory, item)
        only = SessionFilter(session_label(item), session=item.name)
        return ListTarget(hit.message.id if hit else None, only)

    def subject(self, item: Entry) -> ListSubject:
        if isinstance(item, ProjectRow):
            return ListSubject(project=item.root)
        session = self._summaries.get(item.name)
        return ListSubject(session.id if session else item.name)

    def copied(self, item: Entry) -> tuple[str, str] | None:
        subject = self.subject(item)
        if subject.session:
            return subject.session, "the session's id"
        return (subject.project, "the path") if subject.project else None

    def _best_hit(self, memory: Memory, row: SessionRow) -> SearchHit | None:
        """Return the message for which a session is listed, unless that is for its name."""
        if not self.query.strip() or row.name in self._by_name:
            return None
        query = memory.search.parse(self.query)
        if not query.terms:
            return None
        query = replace(query, scope=replace(query.scope, sessions=(row.id,)))
        hits = memory.search.run(query, limit=1, meaning="never").hits
        return min((hit for hit in hits if not hit.outside), key=lambda h: h.rank, default=None)


def preview_session(
    detail: SessionDetail, when: str, settings: Settings, out: PreviewBuilder
) -> None:
    """Write a session's preview: what it was, how it ended, what it changed, and its prompts."""
    session, turns, colours = detail.session, detail.turns, out.colours
    out.text(session.title or session.id, 2, colours.strong)
    out.facts(
        project_label(session.project),
        session.git_branch,
        session.assistant,
        when,
        duration_label(session.active_ms),
        counted(session.prompts, "prompt"),
    )
    if detail.match:
        out.heading("Match")
        out.text(detail.match[0], 4, marked=detail.match[1])
    if turns:
        last = turns[-1]
        out.heading("How it ended", "" if last.reply else "without a reply")
        if last.prompt and (len(turns) > 1 or not last.prompt.text.startswith(session.title[:30])):
            out.prompt(last.prompt, 2)
        if last.reply:
            out.reply(last.reply, max(out.height // 4, 3))
        elif session.last_reply:
            out.heading("Last reply")
            out.reply(session.last_reply, max(out.height // 5, 3))
    out.files(session.files, session.project, max(out.height // 5, 3))
    out.commits([commit for turn in turns for commit in turn.commits])
    if len(turns) > 1:
        out.heading("Prompts" if len(turns) < _PREVIEWED else "Latest prompts")
        for turn in turns[-_PREVIEWED:]:
            time = (f"{clock_label(turn.start, settings.zone)} ", colours.muted)
            out.line(
                time, (prompt_label(turn), colours.text), right=line_counts(turn.files, colours)
            )


def _read_names(memory: Memory) -> _Names:
    rows = [row for row in memory.timeline.sessions() if row.last is not None]
    rows.sort(key=lambda row: (row.by_person, row.last, row.id), reverse=True)
    roots = memory.sessions.project_roots(row.project for row in rows if row.project)
    labels = {folder: project_label(folder) for folder in roots}
    grouped: dict[str, list[SessionRow]] = {}
    sessions = []
    for row in rows:
        folder = row.project or ""
        if folder:
            grouped.setdefault(roots[folder], []).append(row)
        sessions.append((fold(f"{row.title[:200]} {labels.get(folder, '')} {row.source}"), row))
    return _Names(sessions, [ProjectRow(root, members) for root, members in grouped.items()])


def _matching_names(
    memory: Memory, names: _Names, query: str
) -> tuple[list[ProjectRow], list[SessionRow]]:
    """Return those whose names hold every word, or if there are none, match them fuzzily."""
    words = fold(query).replace("\\", "/").split()
    by_path = any("/" in word for word in words)
    paths = [
        (fold(project.root or "" if by_path else project.name).replace("\\", "/"), project)
        for project in names.projects
    ]
    sessions = names.sessions
    for word in words:
        paths = [pair for pair in paths if word in pair[0]]
        sessions = [pair for pair in sessions if word in pair[0]]
    if not (paths or sessions) and all(word.isalnum() for word in words) and len(query) < 60:
        parsed = memory.search.parse(query, other_languages=False)
        if not (parsed.phrase or parsed.filters):
            paths, sessions = [(fold(p.name), p) for p in names.projects], names.sessions
            for pattern in map(_fuzzy_pattern, words):
                paths = [pair for pair in paths if pattern.search(pair[0])]
                sessions = [pair for pair in sessions if pattern.search(pair[0])]
    projects = [project for _, project in paths]
    return projects if by_path else projects[:_LISTED_PROJECTS], [row for _, row in sessions]


def _fuzzy_pattern(word: str) -> re.Pattern[str]:
    """Return a pattern for an abbreviation: "lgnbg" finds "login bug", and "fle" "fix lint errors".

    Each letter follows the last closely or begins the next word. Atomic groups keep it linear.
    """
    rest = "".join(
        rf"(?>\w{{0,3}}?{letter}|\w*+\W++{letter})" for letter in map(re.escape, word[1:])
    )
    first = re.escape(word[0])
    return re.compile(rf"{first}(?<!\w{first}){rest}")


def _summary(sessions: Sequence[SessionRow], projects: Sequence[ProjectRow]) -> str:
    counts = ((len(sessions), "session"), (len(projects), "project"))
    return ", ".join(counted(*count) for count in counts if count[0])
