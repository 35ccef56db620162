"""A large backlog is indexed by a child process, with the same result and the same guarantees."""

import errno
import os
import subprocess
import sys
from contextlib import closing

import apsw
import pytest

from indexing.archive import files
from indexing.archive.files import WriteError
from indexing.archive.lock import INDEXER, locked
from indexing.archive.paths import ArchivePaths
from indexing.errors import BusyError, LmemError
from indexing.index import commit_process, database, writer
from indexing.index.commit_process import CommitProcess
from indexing.indexed_archive import IndexedArchive
from tests.archive.histories import assert_holds_once, write_history
from tests.support import transcript_line, write_transcript


@pytest.fixture
def batches(monkeypatch):
    """Make any backlog large and its batches small. Returns the process of each batch sent."""
    monkeypatch.setattr(writer, "_LARGE_BACKLOG", 1)
    monkeypatch.setattr(writer, "_FIRST_BATCH", 2000)
    monkeypatch.setattr(writer, "_FULL_BATCH", 8000)
    monkeypatch.setattr(writer, "_usable_cores", lambda: 2)
    sent, submit = [], CommitProcess.submit

    def noted(self, *args, **kwargs):
        sent.append(self._child)
        return submit(self, *args, **kwargs)

    monkeypatch.setattr(CommitProcess, "submit", noted)
    return sent


def indexed(archive):
    """Return the index's rows, without the numbers that depend on the order of reading."""
    with closing(apsw.Connection(database.index_path(archive.layout))) as db:
        db.execute("CREATE VIRTUAL TABLE temp.words USING fts5vocab(main, said, instance)")
        return [
            db.execute(sql).fetchall()
            for sql in (
                """SELECT key, at, name, role, kind, offset, length, id_hash, digest, flags
                FROM messages JOIN sessions ON sessions.id = session
                JOIN message_attrs ON message_attrs.id = attr_id ORDER BY key""",
                "SELECT name, first, last, opening FROM sessions ORDER BY name",
                "SELECT * FROM days",
                "SELECT * FROM words",
            )
        ]


def test_the_child_builds_the_index_that_a_rebuild_does(home, batches):
    texts = write_history(home, sessions=6, lines=12)
    for session in ("resumed", "resumed-again"):  # they repeat ids that may still be in flight
        repeated = transcript_line("s5-0", texts[-12], "2026-12-06T10:00:00.000Z", session=session)
        write_transcript(home, session, repeated)
    with IndexedArchive() as archive:
        assert archive.sync().added == len(texts)
        assert len(batches) > 5
        assert batches[0].poll() is not None
        by_child = indexed(archive)
        assert archive.sync().added == 0
        archive.reindex(rebuild=True)
        assert indexed(archive) == by_child


def test_the_writer_goes_on_from_the_childs_sessions(home, batches):
    texts = write_history(home, sessions=4, lines=12)
    with IndexedArchive() as archive:

        def twice(session):
            from indexing.ingest.source_changes import known_sources

            session.sync(known_sources(archive.settings))
            texts.extend(write_history(home, sessions=1, lines=1, name="later"))
            session.sync(known_sources(archive.settings))

        archive.write(twice)
        assert_holds_once(archive, texts)
        assert len(archive.catalog.sessions()) == 5


def test_a_child_that_cannot_start_is_done_without(home, batches, monkeypatch):
    texts = write_history(home, sessions=4, lines=12)
    monkeypatch.setattr(commit_process, "_START", "import missing_module")
    with IndexedArchive() as archive:
        archive.sync()
        assert not batches
        assert_holds_once(archive, texts)


@pytest.mark.parametrize("batch", [1, 3])
def test_a_killed_child_loses_nothing(home, batches, monkeypatch, batch):
    texts = write_history(home, sessions=6, lines=12)

    def progress(*_):
        if len(batches) >= batch:
            batches[0].kill()

    with IndexedArchive() as archive:
        with pytest.raises(LmemError, match="nothing is lost"):
            archive.sync(progress=progress)
        archive.sync()
        assert_holds_once(archive, texts)


def test_the_childs_error_reaches_the_writer(home, batches, monkeypatch):
    texts = write_history(home, sessions=6, lines=12)
    fail = (
        "import apsw, sys; sys.path[:] = sys.argv[2:]; from indexing.index import indexer\n"
        "def full(*_): raise apsw.FullError('the disk is full')\n"
        "indexer._insert = full\n"
    )
    with IndexedArchive() as archive:
        with monkeypatch.context() as patch:
            patch.setattr(commit_process, "_START", fail + commit_process._START)
            with pytest.raises(apsw.FullError, match="the disk is full"):
                archive.sync()
        archive.sync()
        assert_holds_once(archive, texts)


def test_no_batch_is_committed_after_one_whose_fsync_failed(home, batches, monkeypatch):
    texts = write_history(home, sessions=1, lines=90)
    calls, sync_files = [], files.sync_files

    def fail_once(paths):
        if any("main" in path.split(os.sep) for path in paths):
            calls.append(paths)
            if len(calls) == 3:
                with files.writing(paths[0]):
                    raise OSError(errno.EIO, "Input/output error")
        sync_files(paths)

    monkeypatch.setattr(files, "sync_files", fail_once)
    with IndexedArchive() as archive:
        with pytest.raises(WriteError, match="Input/output error"):
            archive.sync()
        assert len(calls) == 3
        assert len(indexed(archive)[0]) == 2 + 8  # the first two batches
        archive.sync()
        assert_holds_once(archive, texts)


def test_the_child_holds_a_lock_until_its_parent_is_gone(home):
    with IndexedArchive() as archive:
        archive.reindex()
        root = archive.layout.root
    script = (
        "import sys; from indexing.archive.paths import ArchivePaths\n"
        "from indexing.index.commit_process import CommitProcess\n"
        "child = CommitProcess(ArchivePaths(sys.argv[1]))\n"
        "print(child.is_ready(), flush=True); sys.stdin.read()"
    )
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", script, root], stdin=pipe, stdout=pipe) as parent:
        assert parent.stdout.readline().strip() == b"True"
        with pytest.raises(BusyError), locked(ArchivePaths(root), INDEXER):
            pass
        parent.kill()
    with locked(ArchivePaths(root), INDEXER, wait=30):
        pass


@pytest.mark.parametrize("platform", ["linux", "darwin"])
def test_each_of_many_new_files_is_fsynced_before_it_is_named(tmp_path, monkeypatch, platform):
    synced, fsync, replace = set(), os.fsync, os.replace

    def noted(descriptor):
        synced.add(os.fstat(descriptor).st_ino)
        fsync(descriptor)

    def checked(source, target):
        assert os.stat(source).st_ino in synced
        replace(source, target)

    monkeypatch.setattr(sys, "platform", platform if sys.platform == "linux" else sys.platform)
    monkeypatch.setattr(os, "fsync", noted)
    monkeypatch.setattr(os, "replace", checked)
    folder = tmp_path / "many"
    folder.mkdir()
    files.create_all((str(folder / str(n)), b"%d" % n) for n in range(40))
    assert {p.name: p.read_text() for p in folder.iterdir()} == {str(n): str(n) for n in range(40)}
