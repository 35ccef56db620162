"""What the main screen and the chat screen have in common: routing keys to controllers."""

from inspect import isawaitable
from operator import attrgetter

from textual.screen import Screen


class ControllerScreen(Screen[None]):
    """A screen whose bindings can name its controllers' methods; see `bindings.bind`."""

    async def action_call(self, target: str, *arguments: object) -> None:
        """Call `controller.method`. Unlike a posted message, this keeps keys in typing order."""
        result = attrgetter(target)(self)(*arguments)
        if isawaitable(result):
            await result

    def archive_changed(self) -> None:
        """Reload what is shown. The app calls this when the index changes."""
        raise NotImplementedError
