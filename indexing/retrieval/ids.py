"""Read a query that is the id of a message or a session, whole or by a unique start."""

import re

from msgspec.structs import replace

from indexing.index.catalog import MessageCatalog
from indexing.index.session_queries import sessions_with_prefix
from indexing.retrieval.answer import ParsedQuery
from indexing.retrieval.filter_values import SHORTEST_ID_START
from indexing.retrieval.operators import is_archived


def id_query(catalog: MessageCatalog, query: ParsedQuery) -> ParsedQuery | None:
    """Return a one-word query narrowed to what that word identifies, or None if nothing."""
    word = query.words[0]
    hexadecimal = re.fullmatch(r"(?:[a-z]+[_-])?[0-9a-f-]{6,}", word) is not None
    if word.isalpha() and not hexadecimal:
        return None
    by_name = sessions_with_prefix(catalog, word)
    whole = catalog.by_id(word)
    messages, sessions = [whole] if whole else [], [by_name[word]] if word in by_name else []
    if not (messages or sessions) and len(word) >= SHORTEST_ID_START:
        sessions = list(by_name.values())
        messages = catalog.by_id_start(word) if hexadecimal and not sessions else []
    if not (messages or sessions):
        return None
    what = "session" if sessions else "message"
    if len(sessions or messages) > 1:
        note = f'Several {what} ids start with "{word}", so it was searched for as text.'
        return replace(query, notes=(*query.notes, note))
    # A short start may be a commit's hash too, and a session may be named "release-2".
    mentioned = is_archived(catalog, word)
    if mentioned and not (hexadecimal and len(word) >= 8 and not word.isdigit()):
        how = f"session:{word}" if sessions else f"`lmem show {word}`"
        return replace(query, notes=(*query.notes, f'"{word}" is also a {what} id; try {how}.'))
    note = f'"{word}" is a {what} id' + ("; quote it to find its mentions." if mentioned else ".")
    query = replace(query.with_terms((), note), gist="", filters=(*query.filters, word))
    if sessions:
        allowed = query.scope.sessions
        kept = tuple(session for session in sessions if allowed is None or session in allowed)
        return replace(query, scope=replace(query.scope, sessions=kept))
    only = frozenset(ref.id_hash for ref in messages)
    return replace(query, only=only if query.only is None else only & query.only)
