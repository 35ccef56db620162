"""Where the data folder and the config file are. Light, so that it can be used first."""

import os
import sys


def data_folder(named: str | None = None) -> str:
    """Return the data folder: the one named, or LMEM_DATA_DIR, or the platform's default."""
    return _absolute(named or os.environ.get("LMEM_DATA_DIR") or _platform_dir("data"))


def config_file(named: str | None) -> str:
    """Return the config file that is named, or the platform's default."""
    return _absolute(named or os.path.join(_platform_dir("config"), "config.json"))


def _absolute(path: str) -> str:
    return os.path.abspath(os.path.expanduser(path))


def _platform_dir(kind: str) -> str:
    if (
        sys.platform == "linux"
        and not {"XDG_DATA_HOME", "XDG_CONFIG_HOME", "ANDROID_DATA"} & os.environ.keys()
    ):
        # Same result as platformdirs, whose import would add a tenth to a recall.
        return "~/.local/share/lmem" if kind == "data" else "~/.config/lmem"
    import platformdirs

    find = platformdirs.user_data_dir if kind == "data" else platformdirs.user_config_dir
    return find("lmem", appauthor=False)
