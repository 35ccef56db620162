"""All I/O on an exchange folder. A machine reads every subfolder, and writes only in its own.

Nothing here runs under the writer's lock, so a dead mount never stops archiving.
"""

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress

from indexing.archive import files
from indexing.errors import LmemError
from indexing.exchange.ledger import ExchangeLedger, PieceRef, SegmentState, unpack_keys
from indexing.exchange.membership import MEMBER_NAME
from indexing.exchange.packets import PACKET_FORMAT, Packet, encode_packet, read_packets
from indexing.report import Progress, SyncReport
from indexing.settings import Settings

FORGETTING = "forgetting"
"""The segments with the forget log. They are read before any that could hold forgotten text."""
CONTENT = "content"
ANSWER_SECONDS = 10.0
# Sync tools copy a changed file whole, and `forget` replaces whole segments.
_SEGMENT_BYTES = 4 << 20
_TAIL_BYTES = 16
_probes: dict[str, threading.Thread] = {}

Stamps = dict[str, tuple[int, int]]
"""The size and mtime of each segment, by `subfolder/name`."""


class ExchangeFolder:
    """One exchange folder, as one machine sees it."""

    def __init__(self, path: str, member: str, ledger: ExchangeLedger) -> None:
        self.path = path
        self.member = member
        self.ledger = ledger
        self._own = os.path.join(path, member)

    def members(self) -> list[str]:
        """Return the machines' subfolders."""
        with os.scandir(self.path) as entries:
            return sorted(
                entry.name
                for entry in entries
                if MEMBER_NAME.fullmatch(entry.name) and entry.is_dir(follow_symlinks=False)
            )

    def join(self) -> None:
        """Create this machine's subfolder if it is missing."""
        if os.path.islink(self._own):
            raise LmemError(f"{self._own} is a link; remove it, and lmem will make a folder there")
        with files.writing(self._own), suppress(FileExistsError):
            os.mkdir(self._own, 0o700)

    def unread(self) -> Stamps:
        """Return the segments with something to read, and note in the ledger what has gone."""
        stamps, known = self._stamps(), self.ledger.segments
        for name in known.keys() - stamps.keys():
            del known[name]
            self.ledger.compare_again()
        return {
            name: stamp
            for name, stamp in stamps.items()
            if not (state := known.get(name)) or (state.offset, state.mtime) != stamp
        }

    def read(self, stamps: Stamps, report: SyncReport, progress: Progress) -> Iterator[Packet]:
        """Yield the new packets of these segments, and add them to the ledger."""
        for done, (name, stamp) in enumerate(stamps.items()):
            progress("Receiving", done, len(stamps))
            try:
                yield from self._read_segment(name, stamp, report)
            except FileNotFoundError:  # its machine has just replaced it
                continue
            except OSError as error:
                if self._is_own(name):  # it may hold forgotten text
                    raise
                report.note(f"{self._path(name)} could not be read: {error.strerror}.")

    def packet_at(self, name: str, offset: int) -> Packet | None:
        """Return one packet of a segment, or None if it is no longer there."""
        with suppress(FileNotFoundError), open(self._path(name), "rb") as file:
            return next(read_packets(file, offset), (None, 0))[0]
        return None

    def keys(self, member: str | None = None) -> set[int]:
        """Return the keys of the items in the whole folder, or in one machine's subfolder."""
        return unpack_keys(
            state.keys
            for name, state in self.ledger.segments.items()
            if member in (None, name.partition("/")[0])
        )

    def retired_keys(self) -> set[int]:
        """Return the keys of the versions that some machine has replaced."""
        return unpack_keys(state.retires for state in self.ledger.segments.values())

    def has_sent(self) -> bool:
        """Return True if this machine has any segment."""
        return any(map(self._is_own, self.ledger.segments))

    def own_pieces(self) -> Iterator[PieceRef]:
        """Yield the pieces of originals in this machine's segments."""
        for name in filter(self._is_own, self.ledger.segments):
            yield from self.ledger.segments[name].pieces

    def append(self, stream: str, packets: Iterable[Packet]) -> None:
        """Append packets to this machine's newest segment of a stream, or to new segments."""
        name, written = self._open_segment(stream), set()
        for packet in packets:
            if name is None or self.ledger.segments[name].size >= _SEGMENT_BYTES:
                name = self._new_segment(stream)
            frame, state = encode_packet(packet), self.ledger.segments[name]
            status = files.append(self._path(name), frame, durable=False)
            state.add(packet, state.offset)
            state.size = state.offset = state.offset + len(frame)
            state.mtime, state.tail = status.st_mtime_ns, frame[-_TAIL_BYTES:]
            written.add(name)
        for name in written:
            files.sync_file(self._path(name))
        if written:
            files.sync_folder(self._own)

    def discard_stale(self, live: set[int]) -> list[str]:
        """Drop from the ledger this machine's segments that hold anything but `live`.

        Returns them for `remove`. Unreadable bytes could be anything, so they count too.
        """
        stale = [
            name
            for name, state in self.ledger.segments.items()
            if self._is_own(name)
            and (state.offset != state.size or not unpack_keys([state.keys]) <= live)
        ]
        for name in stale:
            del self.ledger.segments[name]
        return stale

    def remove(self, names: Iterable[str]) -> None:
        """Delete some of this machine's segments."""
        for name in names:
            files.remove(self._path(name))
        files.sync_folder(self._own)

    def _stamps(self) -> Stamps:
        found = {}
        for member in self.members():
            with suppress(FileNotFoundError), os.scandir(os.path.join(self.path, member)) as listed:
                # Not only the suffix: sync tools rename their conflict and partial copies.
                for entry in listed:
                    if ".zst" in entry.name and entry.is_file(follow_symlinks=False):
                        with suppress(FileNotFoundError):
                            status = entry.stat()
                            name = f"{member}/{os.fsencode(entry.name).decode('latin-1')}"
                            found[name] = (status.st_size, status.st_mtime_ns)
        return dict(sorted(found.items()))

    def _read_segment(
        self, name: str, stamp: tuple[int, int], report: SyncReport
    ) -> Iterator[Packet]:
        path = self._path(name)
        with open(path, "rb") as file:
            before = state = self.ledger.segments.get(name) or SegmentState()
            changed = (before.size, before.mtime) != stamp
            file.seek(state.offset - len(state.tail))
            grew = state.size < stamp[0] and state.size == state.offset
            if not (grew and file.read(len(state.tail)) == state.tail):
                state = SegmentState()
            whole, end = True, state.offset
            self.ledger.segments[name] = state
            for packet, following in read_packets(file, state.offset):
                start, end = end, following
                if packet is None or packet.format > PACKET_FORMAT:
                    whole = False
                    if packet:
                        report.note(f"{path} was written by a newer lmem; upgrade to read it.")
                    continue
                state.add(packet, start)
                yield packet
                if whole:
                    state.offset = end
            state.size, state.mtime = end, stamp[1]
            file.seek(max(0, state.offset - _TAIL_BYTES))
            state.tail = file.read(min(state.offset, _TAIL_BYTES))
        if state is not before and not unpack_keys([before.keys]) <= unpack_keys([state.keys]):
            self.ledger.compare_again()
        if not whole and self._is_own(name):
            self.ledger.pruned = ""  # which replaces it
        elif not whole and changed:
            report.note(f"{path} is incomplete or damaged; the rest is read once it is whole.")

    def _open_segment(self, stream: str) -> str | None:
        name = max(self._own_segments(stream), default=None)
        state = self.ledger.segments.get(name or "")
        return name if state and state.offset == state.size else None

    def _new_segment(self, stream: str) -> str:
        last = max(self._own_segments(stream), default="-0-").rsplit("-", 2)[1]
        number = int(last) + 1 if last.isdecimal() else 1
        # The random part keeps a name from ever being used for other content.
        name = f"{self.member}/{stream}-{number:06}-{os.urandom(4).hex()}.zst"
        self.ledger.segments[name] = SegmentState()
        return name

    def _own_segments(self, stream: str) -> list[str]:
        prefix = f"{self.member}/{stream}-"
        length = len(f"{prefix}000001-01234567.zst")
        return [
            name
            for name in self.ledger.segments
            if name.startswith(prefix) and len(name) == length and name.count("-", len(prefix)) == 1
        ]

    def _is_own(self, name: str) -> bool:
        return name.partition("/")[0] == self.member

    def _path(self, name: str) -> str:
        member, _, base = name.partition("/")
        return os.path.join(self.path, member, os.fsdecode(base.encode("latin-1")))


def configured_folder(settings: Settings) -> str | None:
    """Return `exchange.folder` as an absolute path. A relative one starts at the config file."""
    if not (folder := settings.config.exchange.folder):
        return None
    base = os.path.dirname(settings.config_path)
    return os.path.abspath(os.path.join(base, os.path.expanduser(folder)))


def is_forgetting_segment(name: str) -> bool:
    """Return True for a segment of the FORGETTING stream."""
    return FORGETTING in name.partition("/")[2]


def require_answer(path: str) -> None:
    """Raise LmemError if listing a folder blocks, as it does on a dead network mount."""

    def probe() -> None:
        with suppress(OSError):
            os.listdir(path)

    # A blocked thread cannot be ended, so `watch` must not start another for each attempt.
    if not ((thread := _probes.get(path)) and thread.is_alive()):
        thread = _probes[path] = threading.Thread(target=probe, daemon=True)
        thread.start()
    thread.join(ANSWER_SECONDS)
    if thread.is_alive():
        raise LmemError(f"the exchange folder {path} does not answer; is it still mounted?")
