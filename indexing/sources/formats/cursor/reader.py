"""Read any of Cursor's stores.

One chat can be in all three, whose messages share no ids. So ids come from content, in the same
way for each store, and the chat is archived once whichever is read first.
"""

from collections.abc import Iterator

from indexing.sources.events import SourceEvent
from indexing.sources.formats.cursor import bubbles, cli_store, transcripts
from indexing.sources.formats.cursor.editor_database import editor_database
from indexing.sources.formats.editor_chats import noting_estimates
from indexing.sources.inputs import SourceInput
from indexing.sources.readers.sqlite import encode_rows, open_database, read_schema


def read(source: SourceInput) -> Iterator[SourceEvent]:
    """Yield the events of a transcript, a CLI store, or an editor database's changed chats."""
    return noting_estimates(_database(source) if source.is_database() else transcripts.read(source))


def _database(source: SourceInput) -> Iterator[SourceEvent]:
    with open_database(source.name) as connection:
        if {"blobs", "meta"} <= read_schema(connection).keys():
            yield from cli_store.read(source, connection)
            return
        database = editor_database(connection, source.name)
        if not database.is_readable:
            yield source.problem(None, "unknown format: a database, but not Cursor's")
            return
        for item in database.changed_chats(source.cursor):
            yield from (
                bubbles.read(source, item) if isinstance(item, bubbles.EditorChat) else [item]
            )


def dump_session(path: str, session: str) -> bytes:
    """Return the rows from which one chat can be read again, without any key."""
    with open_database(path) as connection:
        if {"blobs", "meta"} <= read_schema(connection).keys():
            return encode_rows(cli_store.rows(path, connection))
        return encode_rows(editor_database(connection, path).rows(session))
