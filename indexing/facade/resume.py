"""`memory.resume`: continuing a session in its own assistant."""

from indexing.errors import LmemError
from indexing.facade.base import MemoryArea
from indexing.facade.sessions import SessionsApi
from indexing.index.catalog import SessionRow
from indexing.message import Message
from indexing.resume.command import ResumeCommand
from indexing.resume.plan import ResumePlan, plan_resume, usable_command


class ResumeApi(MemoryArea):
    """Plans how to resume a session, and puts its files back. Front ends start the program."""

    def command(self, session: SessionRow) -> ResumeCommand:
        """Return the command that resumes a session. Raises LmemError if no command can."""
        return usable_command(self._archive.layout, session)

    def plan(self, id: str) -> ResumePlan:
        """Return what resuming would take, and anything that prevents it. Changes nothing.

        `id` is a session's or a message's id, or its unique start.
        """
        sessions = SessionsApi(self._archive, self._rebuild_index)
        found = sessions.find(id)
        number = (sessions.session_of(found) if isinstance(found, Message) else found).number
        return plan_resume(self._archive.layout, self._archive.catalog.sessions([number])[0])

    def prepare(self, plan: ResumePlan) -> list[str]:
        """Put back deleted files and return their paths. Raises LmemError if it cannot work."""
        from indexing.resume.restore import put_back

        if plan.obstacles:
            raise LmemError(f"cannot resume this session. {' '.join(plan.obstacles)}")
        return put_back(self._archive.layout, plan)
