"""`memory.privacy`: finding secrets, forgetting, and guarding backups."""

from collections.abc import Iterable, Sequence

from indexing.archive.backup_encryption import encrypting, parse_recipients
from indexing.facade.base import MemoryArea
from indexing.forget.plan import ForgetOutcome, ForgetPlan, forget, plan_forget
from indexing.forget.redaction import FORGOTTEN_TEXT, Redactor
from indexing.forget.secret_scan import StoredSecret, find_stored_secrets, original_id, secrets_of
from indexing.report import Progress, no_progress
from indexing.text.secrets import find_secrets, mask_secrets

__all__ = [
    "FORGOTTEN_TEXT",
    "ForgetPlan",
    "PrivacyApi",
    "Redactor",
    "encrypting",
    "find_secrets",
    "mask_secrets",
    "parse_recipients",
]


class PrivacyApi(MemoryArea):
    """Finds likely secrets, and removes messages or text from everything that lmem wrote."""

    def find_secrets(self, progress: Progress = no_progress) -> list[StoredSecret]:
        """Scan the whole archive for likely keys and passwords."""
        return self._run(lambda archive: find_stored_secrets(archive, progress))

    def secrets_in(self, message_id: str) -> list[str]:
        """Return the likely secrets of one message or original, unmasked."""
        return self._run(lambda archive: secrets_of(archive, message_id))

    def original_id(self, start: str) -> str | None:
        """Return the whole id of an original that `find_secrets` named, given a unique start."""
        return original_id(self._archive, start)

    def plan_forget(
        self,
        *,
        ids: Iterable[str] = (),
        text: str | Sequence[str] | None = None,
        progress: Progress = no_progress,
    ) -> ForgetPlan:
        """Return what forgetting these messages or this text would change. Changes nothing."""
        wanted = tuple(ids)
        return self._run(
            lambda archive: plan_forget(archive, ids=wanted, text=text, progress=progress)
        )

    def forget(self, plan: ForgetPlan, progress: Progress = no_progress) -> ForgetOutcome:
        """Carry out a plan. It cannot be undone."""
        return forget(self._archive, plan, progress)

    def held_only_by_backup(
        self, path: str, passphrase: str | None = None, progress: Progress = no_progress
    ) -> list[str]:
        """Describe what the backup at `path` holds and the archive has lost, not forgotten."""
        from indexing.ingest.backup_losses import find_losses

        return find_losses(self._archive.settings, path, passphrase, progress)
