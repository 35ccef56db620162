"""`memory.privacy`: finding secrets, and forgetting."""

from collections.abc import Iterable, Sequence

from indexing.facade.base import MemoryArea
from indexing.forget.plan import ForgetOutcome, ForgetPlan, forget, plan_forget
from indexing.forget.redaction import FORGOTTEN_TEXT, Redactor
from indexing.forget.secret_scan import StoredSecret, find_stored_secrets, secrets_of
from indexing.report import Progress, no_progress
from indexing.text.secrets import mask_secrets

__all__ = ["FORGOTTEN_TEXT", "ForgetPlan", "PrivacyApi", "Redactor", "mask_secrets"]


class PrivacyApi(MemoryArea):
    """Finds likely secrets, and removes messages or text from everything that lmem wrote."""

    def find_secrets(self, progress: Progress = no_progress) -> list[StoredSecret]:
        """Scan the whole archive for likely keys and passwords."""
        return self._run(lambda archive: find_stored_secrets(archive, progress))

    def secrets_in(self, message_id: str) -> list[str]:
        """Return the likely secrets of one message, unmasked."""
        return self._run(lambda archive: secrets_of(archive, message_id))

    def plan_forget(
        self, *, ids: Iterable[str] = (), text: str | Sequence[str] | None = None
    ) -> ForgetPlan:
        """Return what forgetting these messages or this text would change. Changes nothing."""
        wanted = tuple(ids)
        return self._run(lambda archive: plan_forget(archive, ids=wanted, text=text))

    def forget(self, plan: ForgetPlan, progress: Progress = no_progress) -> ForgetOutcome:
        """Carry out a plan. It cannot be undone."""
        return forget(self._archive, plan, progress)
