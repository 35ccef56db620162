import json
from datetime import datetime, timedelta
from pathlib import Path

import msgspec
import platformdirs
import pytest

from indexing.config import Config, load_config
from indexing.errors import ConfigError
from indexing.settings import load_settings, parse_zone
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
        ('{"chat.model": "a", "Chat": {"model": "b"}}', '"chat.model" is set twice'),
        ("{\n/* mine\n*/ theme}", "line 3, column 4"),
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


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ('{"embedding.enabled": "No"}', {"embedding": {"enabled": False}}),
        ('{"sources.paths": "a, b", "sources": {}}', {"sources": {"paths": ["a, b"]}}),
        (
            '{"weekStarts": "Sun", "Date Order": "DMY"}',
            {"week_starts": "sunday", "date_order": "day-first"},
        ),
        ('{ // mine\n"chat": {"model": "a//b,}#",},}', {"chat": {"model": "a//b,}#"}}),
    ],
)
def test_plain_spellings_are_taken(home, written, meant):
    (home / "c.json").write_text(written)
    assert load_config(str(home / "c.json"), required=True) == msgspec.convert(meant, Config)


@pytest.mark.parametrize(
    ("name", "hours"),
    [
        ("europe/paris", 1),
        ("America/New York", -5),
        ("UTC+2", 2),
        ("gmt -3:30", -3.5),
        ("+0900", 9),
    ],
)
def test_zone_spellings(name, hours):
    assert parse_zone(name).utcoffset(datetime(2026, 1, 1)) == timedelta(hours=hours)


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
