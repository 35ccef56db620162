import json
from pathlib import Path

import msgspec
import platformdirs
import pytest

from indexing.config import Config, load_config
from indexing.errors import ConfigError
from indexing.settings import load_settings
from tests.support import lmem

ROOT = Path(__file__).parents[2]


def test_the_example_lists_every_setting_with_its_default():
    example = json.loads((ROOT / "config.example.json").read_text())
    assert example == json.loads(msgspec.json.encode(Config()))


def test_the_manual_describes_every_setting():
    manual = (ROOT / "docs" / "configuration.md").read_text(encoding="utf-8")
    for name, value in msgspec.to_builtins(Config()).items():
        for setting in (
            [f"{name}.{inner}" for inner in value] if isinstance(value, dict) else [name]
        ):
            assert f"`{setting}`" in manual


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_config_encodings_that_editors_use_are_read(home, encoding):
    (home / "c.json").write_bytes('{\r\n"theme": "Light"\r\n}\r\n'.encode(encoding))
    assert load_config(str(home / "c.json"), required=True).theme == "light"


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ('{"chat": {"modle": "x"}}', 'unknown setting "chat.modle"; did you mean "model"'),
        ('{"theme": "dark",\n}', "remove the comma"),
        ("{\n// mine\n}", "line 2, column 1: JSON has no comments"),
        ('{"sources": {"paths": ["C:\\logs"]}}', "write each backslash twice"),
        ('{"theme": "blue"}', '"theme" cannot be "blue"; choose from auto, dark, light'),
        ('{"theme": "dark", "theme": "light"}', '"theme" is set twice'),
        ('{"assistant": {"hook_budget": 99999}}', "assistant.hook_budget"),
        ("[" * 100_000, "c.json"),
    ],
    ids=range(8),
)
def test_a_mistake_is_named(home, content, said):
    (home / "c.json").write_text(content)
    with pytest.raises(ConfigError, match=r"c\.json") as error:
        load_config(str(home / "c.json"), required=True)
    assert said in str(error.value)


def test_a_named_config_must_exist_and_the_working_folder_is_ignored(home, monkeypatch):
    assert "nowhere.json" in lmem("--config", home / "nowhere.json", "sync", code=1).stderr
    (home / "config.json").write_text("broken")
    monkeypatch.chdir(home)
    assert "Added 0" in lmem("sync").stdout


@pytest.mark.parametrize("xdg", [None, "/made/up"])
def test_the_default_folders_are_the_platforms(xdg, monkeypatch):
    if xdg:
        monkeypatch.setenv("XDG_DATA_HOME", xdg)
    settings = load_settings()
    assert settings.data_dir == platformdirs.user_data_dir("lmem", appauthor=False)
    assert Path(settings.config_path).parent == platformdirs.user_config_path(
        "lmem", appauthor=False
    )
