"""Where VS Code and its forks keep their data. Specs import this, so it is kept light."""

import os
import sys
from collections.abc import Iterable

from indexing.sources.filesystem import env_folder

EDITORS = ("Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf")
_REMOTE_SERVERS = (".vscode-server", ".vscode-server-insiders", ".cursor-server")


def user_folders(editors: Iterable[str] = EDITORS) -> list[str]:
    """Return the editors' `User` folders on this platform, whether or not they exist."""
    if sys.platform == "darwin":
        base = os.path.expanduser("~/Library/Application Support")
    elif sys.platform == "win32":
        base = env_folder("APPDATA", "~/AppData/Roaming")
    else:
        base = env_folder("XDG_CONFIG_HOME", "~/.config")
    return [f"{base}{os.sep}{editor}{os.sep}User" for editor in editors]


def all_user_folders() -> list[str]:
    """Return the `User` folder of every editor and of its server for remote work."""
    home = os.path.expanduser("~")
    return user_folders() + [os.sep.join((home, name, "data", "User")) for name in _REMOTE_SERVERS]


def path_of_uri(uri: object) -> str | None:
    """Return the path in a URI, which may be a string, VS Code's object for one, or a path."""
    if isinstance(uri, dict):
        uri = uri.get("fsPath") or uri.get("path") or uri.get("external")
    if not uri or not isinstance(uri, str):
        return None
    if "://" in uri:
        from urllib.parse import unquote

        uri = unquote("/" + uri.partition("://")[2].partition("/")[2])
    # A Windows path stands in a URI as /c:/Users.
    return uri[1:].replace("/", "\\") if uri[0] == "/" and uri[2:3] == ":" else uri
