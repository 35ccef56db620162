"""The two themes, and the styles that the line-drawing widgets take from them."""

import os
from functools import cache
from zlib import crc32

from rich.style import Style
from textual.color import Color
from textual.theme import Theme


def _theme(name: str, base: str, extra: str, sessions: str) -> Theme:
    base_names = "background surface panel foreground primary accent success warning error"
    extra_names = "muted faint prompt cursor selection code hit keyword string number"
    extra_names += " removed removed-word added added-word"
    colours = dict(zip(base_names.split(), base.split(), strict=True))
    variables = dict(zip(extra_names.split(), extra.split(), strict=True))
    variables |= {f"session-{number}": colour for number, colour in enumerate(sessions.split())}
    variables |= {
        "block-cursor-background": variables["selection"],
        "block-cursor-foreground": colours["foreground"],
        "block-cursor-text-style": "none",
    }
    return Theme(
        f"lmem-{name}",
        colours["primary"],
        warning=colours["warning"],
        error=colours["error"],
        success=colours["success"],
        accent=colours["accent"],
        foreground=colours["foreground"],
        background=colours["background"],
        surface=colours["surface"],
        panel=colours["panel"],
        dark=name == "dark",
        variables=variables,
    )


DARK = _theme(
    "dark",
    "#14161b #1a1d24 #262a34 #d5d9e0 #7fb2f0 #f0b866 #8fca8a #e8c26a #f08585",
    "#8b93a3 #3c4352 #20242e #2a303d #2c4566 #1c1f27 #f0c674 #c79bf0 #9fd08c #f0a875"
    " #35202a #6e2c37 #1a2f24 #265837",
    "#7fb2f0 #8fca8a #e59ac6 #62c7c0 #e8b068 #b29df0 #ec917c #b9c76a",
)
LIGHT = _theme(
    "light",
    "#fcfbf8 #f3f1eb #e6e3da #26282e #1f62b8 #a85a00 #2c7a35 #8a6500 #bb2d2d",
    "#666c78 #c9c6bc #f1efe8 #e6e8ee #c9defa #f3f2ee #ffdf7e #7d36b8 #2c7a35 #b04f0c"
    " #fde9e7 #f7bdb8 #e4f5e2 #aee3ad",
    "#1f62b8 #2c7a35 #b0387f #0c7a78 #a0600a #6a48c4 #bb4a2d #66740c",
)
_SESSION_COLOURS = 8


def preferred_theme(setting: str) -> Theme:
    """Return the theme for the `theme` setting: light, dark or auto."""
    if setting == "auto":  # COLORFGBG, where set, ends with the background's ANSI colour
        return LIGHT if os.environ.get("COLORFGBG", "").endswith((";7", ";15")) else DARK
    return LIGHT if setting == "light" else DARK


class Palette:
    """A theme's colours as Rich styles."""

    def __init__(self, theme: Theme) -> None:
        extra = theme.variables
        self.text = Style(color=theme.foreground)
        self.strong = Style(bold=True)
        self.italic = Style(italic=True)
        self.muted = Style(color=extra["muted"])
        self.faint = Style(color=extra["faint"])
        self.primary = Style(color=theme.primary)
        self.accent = Style(color=theme.accent)
        self.success = Style(color=theme.success)
        self.error = Style(color=theme.error)
        self.keyword = Style(color=extra["keyword"])
        self.string = Style(color=extra["string"])
        self.number = Style(color=extra["number"])
        self.hit = Style(color="#1a1a1a", bgcolor=extra["hit"], bold=True)
        self.page = self.text + Style(bgcolor=theme.background)
        self.surface = self.text + Style(bgcolor=theme.surface)
        self.panel = self.text + Style(bgcolor=theme.panel)
        self.prompt = self.text + Style(bgcolor=extra["prompt"])
        self.code = self.text + Style(bgcolor=extra["code"])
        self.cursor = self.text + Style(bgcolor=extra["cursor"])
        self.removed = self.text + Style(bgcolor=extra["removed"])
        self.added = self.text + Style(bgcolor=extra["added"])
        self.removed_word = self.text + Style(bgcolor=extra["removed-word"], bold=True)
        self.added_word = self.text + Style(bgcolor=extra["added-word"], bold=True)
        self.selection = Style(bgcolor=extra["selection"])
        self.dragged = self.selection + Style(underline=True)  # visible with NO_COLOR too
        self._cold, self._hot = Color.parse(theme.surface or ""), Color.parse(theme.primary)
        self._sessions = [Style(color=extra[f"session-{n}"]) for n in range(_SESSION_COLOURS)]

    def heat(self, fraction: float) -> Style:
        """Return a heat-map style, in four steps, for a fraction of the busiest day's count."""
        background = self._cold.blend(self._hot, 0.15 + 0.13 * round(3 * fraction))
        return self.text + self.strong + Style(bgcolor=background.hex)

    def session(self, name: str) -> Style:
        """Return a session's colour. It depends on the name, so that it survives a rebuild."""
        return self._sessions[crc32(name.encode()) % _SESSION_COLOURS]


@cache
def palette(dark: bool) -> Palette:
    return Palette(DARK if dark else LIGHT)
