"""Day files reach the disk before the index commits their lines."""

import errno
import os
import time
from contextlib import closing

import apsw
import pytest

from indexing.archive.files import WriteError
from indexing.index import database
from indexing.indexed_archive import IndexedArchive
from tests.archive.histories import assert_holds_once, write_history


def committed_sizes(archive):
    """Return how many bytes of each day file the index has committed, by path."""
    path = database.index_path(archive.layout)
    being_built = path + ".new"
    with closing(apsw.Connection(being_built if os.path.exists(being_built) else path)) as db:
        db.set_busy_timeout(10_000)
        rows = db.execute("SELECT day, size FROM days")
        return {archive.days.path(day): size for day, size in rows}


def on_day_file_fsync(monkeypatch, archive, callback):
    """Call `callback(path)` before each fsync of a day file."""
    fsync = os.fsync

    def observed(descriptor):
        for path in map(archive.days.path, archive.days.stamps()):
            if os.path.samestat(os.fstat(descriptor), os.stat(path)):
                callback(path)
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", observed)


@pytest.mark.parametrize("work", ["sync", "rebuild"])
def test_the_index_commits_only_bytes_that_were_fsynced(home, monkeypatch, work):
    write_history(home, sessions=2)
    durable, committed_early = {}, []

    def record(path):
        size = os.path.getsize(path)
        time.sleep(0.1)  # a slow disk: a commit that does not wait gets ahead
        if committed_sizes(archive).get(path, 0) > durable.get(path, 0):
            committed_early.append(path)
        durable[path] = size

    with IndexedArchive() as archive:
        if work == "rebuild":  # covers lines that a killed writer appended but never fsynced
            archive.sync()
        on_day_file_fsync(monkeypatch, archive, record)
        archive.sync() if work == "sync" else archive.reindex(rebuild=True)
        assert durable
        assert committed_sizes(archive) == durable
        assert not committed_early


def test_a_failed_fsync_commits_nothing_and_loses_nothing(home, monkeypatch):
    texts = write_history(home, sessions=2)

    def fail(path):
        raise OSError(errno.EIO, "Input/output error")

    with IndexedArchive() as archive:
        with monkeypatch.context() as patch:
            on_day_file_fsync(patch, archive, fail)
            with pytest.raises(WriteError, match="Input/output error"):
                archive.sync()
        assert committed_sizes(archive) == {}
        archive.sync()
        assert_holds_once(archive, texts)
