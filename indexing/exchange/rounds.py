"""A round of exchange with one folder: receive, then send."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from indexing.archive import files
from indexing.archive.alerts import clear_alert, raise_alert, read_alerts
from indexing.archive.journal import Journal
from indexing.archive.lock import locked
from indexing.errors import BusyError, LmemError
from indexing.exchange.folder import ExchangeFolder, require_answer
from indexing.exchange.ledger import ExchangeLedger, load_ledger, save_ledger
from indexing.exchange.membership import Membership, current_membership, stored_membership
from indexing.exchange.packets import item_key, receipt_key
from indexing.exchange.receiving import ExchangeReport, Receiver
from indexing.exchange.sending import Sender
from indexing.forget.status import FORGET_JOURNAL, has_unchecked_originals, is_unfinished
from indexing.indexed_archive import IndexedArchive
from indexing.ingest import audit, repair_state, upkeep
from indexing.message import make_id
from indexing.report import Progress, SyncReport, no_progress

EXCHANGE_LOCK = "exchange"
_NOTICE = "exchange-notice"
_FORGET_WAIT_SECONDS = 60


def exchange(
    archive: IndexedArchive,
    path: str,
    *,
    wait: float,
    named: bool = False,
    announce: Callable[[str], object] | None = None,
    progress: Progress = no_progress,
    send: bool = True,
) -> ExchangeReport:
    """Exchange with a folder. Raises BusyError if another exchange takes over `wait` seconds.

    `named` means that the user has just typed the path, so it is used even if it was emptied.
    `announce` is told, before anything is sent to a new folder, what that means. Without it, the
    notice becomes an alert.
    """
    paths, config, report = archive.layout, archive.settings.config, ExchangeReport()
    with locked(paths, EXCHANGE_LOCK, wait), _alert_on_failure(archive, path, enabled=not named):
        require_answer(path)
        membership = current_membership(paths, config.exchange.machine_name)
        scope = make_id(membership.member, config.sources, config.originals)
        ledger = load_ledger(paths, path, scope)
        forgotten = _forget_events(archive)
        has_new_losses = _losses(archive) not in ("", ledger.losses)
        if _lost_records(archive, ledger, forgotten):
            ledger = ExchangeLedger(scope)
        elif has_new_losses:  # read the folder again, without a reason to prune it
            ledger = ExchangeLedger(scope, ledger.pruned, journals=ledger.journals)
        folder = ExchangeFolder(path, membership.member, ledger)
        _join(archive, folder, membership, report, announce, named=named)
        Receiver(archive, folder, report, progress).run()
        if has_new_losses:
            upkeep.retry_recovery(paths)  # it clears the alerts about what came back
            archive.reindex(progress=progress)
        ledger.losses = _losses(archive)
        save_ledger(paths, path, ledger)
        # The other machine may have an older reader.
        if report.added and repair_state.is_due(paths, archive.settings):
            archive.write(lambda writer: writer.repair(), progress=progress)
        if not send:
            return report
        forgotten = _applied_forget_events(archive, progress)
        archive.refresh()
        sender = Sender(archive, folder, report, progress)
        sender.run(forgotten)
        save_ledger(paths, path, ledger)
        report.sent = sender.messages
        report.machines = [member for member in folder.members() if member != folder.member]
        report.behind = [
            member
            for member in report.machines
            if not {receipt_key(member, event) for event in forgotten} <= folder.keys(member)
        ]
    return report


def receive_everywhere(archive: IndexedArchive, progress: Progress = no_progress) -> None:
    """Receive from every folder ever used, so that a forget sees it all. Nothing is sent."""
    for path in stored_membership(archive.layout).folders:
        with suppress(LmemError, OSError):  # `spread_forgetting` reports it
            exchange(archive, path, wait=_FORGET_WAIT_SECONDS, progress=progress, send=False)


def spread_forgetting(archive: IndexedArchive, progress: Progress = no_progress) -> list[str]:
    """Exchange with every folder ever used. Return a sentence for each that may keep the text."""
    warnings = []
    for path in stored_membership(archive.layout).folders:
        try:
            report = exchange(archive, path, wait=_FORGET_WAIT_SECONDS, progress=progress)
        except (LmemError, OSError) as error:
            warnings.append(
                f"The exchange folder {path} may still hold it, and the other machines have not "
                f"been told ({error}). Run `lmem sync --with {path}` when that is fixed."
            )
            continue
        if report.behind:
            warnings.append(
                f"Not yet forgotten on {', '.join(report.behind)}. Each removes it from its "
                f"archive and from its files in {path} when it next syncs. If one never will, "
                "delete its subfolder there."
            )
        if report.added:
            warnings.append(
                f"New messages have just arrived from {path}. If they may hold it, forget again."
            )
    return warnings


def _join(
    archive: IndexedArchive,
    folder: ExchangeFolder,
    membership: Membership,
    report: SyncReport,
    announce: Callable[[str], object] | None,
    *,
    named: bool,
) -> None:
    """Check that the folder is the one to use, and create this machine's subfolder in it."""
    path, root = folder.path, os.path.realpath(archive.layout.root)
    known = path in membership.folders
    if (os.path.realpath(path) + os.sep).startswith(root + os.sep):
        raise LmemError(f"the exchange folder {path} must be outside the data folder")
    if not os.path.lexists(path) and not known and os.path.isdir(os.path.dirname(path)):
        files.make_folder(path)
    if not os.path.isdir(path):
        problem = "is not a folder" if os.path.exists(path) else "is missing; is it mounted?"
        raise LmemError(f"the exchange folder {path} {problem}")
    if known and not named and not folder.members():
        # An unmounted drive leaves an empty mount point, which must not be filled.
        raise LmemError(
            f"the exchange folder {path} has become empty; mount it, "
            f"or fill it again with `lmem sync --with {path}`"
        )
    notice = (
        f"{path} will hold your whole archive, unencrypted: anyone who can read that folder can "
        "read every conversation."
    )
    if announce and (not known or read_alerts(archive.layout, _NOTICE)):
        announce(notice)
        clear_alert(archive.layout, f"{_NOTICE}:")
    elif not known:
        raise_alert(archive.layout, f"{_NOTICE}:", notice, "`lmem sync` dismisses this notice.")
    if not known:
        membership.folders.append(path)
        membership.save(archive.layout)
    is_new = folder.member not in folder.members()
    folder.join()
    name = folder.member.partition(".")[0]
    if is_new and sum(member.partition(".")[0] == name for member in folder.members()) > 1:
        report.note(
            f"Another machine in {path} is also called {name}. Both work; set exchange.machine "
            "to tell their messages apart."
        )


def _forget_events(archive: IndexedArchive) -> list[str]:
    return [event["event"] for event in Journal(archive.layout, FORGET_JOURNAL).read()]


def _applied_forget_events(archive: IndexedArchive, progress: Progress) -> list[str]:
    """Finish any forget that is under way, and return the ids of the events carried out."""
    paths = archive.layout
    if has_unchecked_originals(paths):
        archive.reindex(progress=progress)  # any write session checks them, which may add events
    events = _forget_events(archive)
    if is_unfinished(paths):
        archive.reindex(progress=progress)
    return events


def _losses(archive: IndexedArchive) -> str:
    """Return a hash of the alerts about what is lost or altered, or "" if there is none."""
    audit.check_changed(archive.layout)
    kinds = (audit.DAY, audit.JOURNAL, audit.MISSING, audit.ALTERED)
    alerts = [a.text for a in read_alerts(archive.layout) if a.key.partition(":")[0] in kinds]
    return make_id(*alerts) if alerts else ""


def _lost_records(archive: IndexedArchive, ledger: ExchangeLedger, forgotten: list[str]) -> bool:
    """Return True if a file has gone or shrunk other than by `forget`. The folder may have it."""
    stamps = archive.days.stamps()
    if ledger.days.keys() - stamps.keys():
        return True
    sizes = [(stamps[day][0], sent.size) for day, sent in ledger.days.items()]
    for name, sent in ledger.journals.items():
        path = Journal(archive.layout, name).path
        if sent.size and not os.path.exists(path):
            return True
    return ledger.pruned == f"{item_key(*forgotten)}" and any(now < was for now, was in sizes)


@contextmanager
def _alert_on_failure(archive: IndexedArchive, path: str, *, enabled: bool) -> Iterator[None]:
    """Keep an alert raised while a folder cannot be used: hooks have nowhere else to say so."""
    key = f"exchange:{path}"
    try:
        yield
    except (LmemError, OSError) as error:
        if enabled and not isinstance(error, BusyError):
            text = f"lmem could not exchange with other machines: {error}"
            raise_alert(archive.layout, key, text, f"Then run `lmem sync --with {path}`.")
        raise
    clear_alert(archive.layout, key)
