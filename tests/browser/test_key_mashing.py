"""No burst of keys may end the browser, on any screen and at any size."""

import os
from random import Random

import pytest
from textual.binding import Binding

from indexing.memory import Memory
from lmem_tui.browser import bindings
from lmem_tui.browser.app import LmemApp
from lmem_tui.demo import fill_demo
from tests.browser.driver import Driver, browsing, three_days

SIZES = [(120, 40), (80, 24), (80, 4), (20, 8), (6, 3), (1, 1)]
SEEDS = range(int(os.environ.get("MASH_SEEDS", "3")))
PAGING = ["pagedown", "pageup", "down", "end", "enter"]


def keys_of(*tables):
    found = (entry for table in tables for entry in table if isinstance(entry, Binding))
    return sorted({key for binding in found for key in binding.key.split(",")})


EVERY_KEY = keys_of(*(table for table in vars(bindings).values() if isinstance(table, list)))


@pytest.fixture(autouse=True)
def contained(monkeypatch, tmp_path, copied):
    """Keep the app running, and let it write and find programs only in a scratch folder."""

    async def stay(self):
        pass

    monkeypatch.setattr(LmemApp, "action_quit", stay)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    (config := tmp_path / "config.json").write_text('{"embedding": {"enabled": false}}')
    monkeypatch.setenv("LMEM_CONFIG", str(config))


@pytest.mark.parametrize("seed", SEEDS)
async def test_every_opening_key_followed_by_random_keys(seed):
    random = Random(seed)
    openers = keys_of(bindings.MAIN_SCREEN, bindings.TIMELINE)
    with Memory() as memory:
        fill_demo(memory)
        app = LmemApp(memory)
        async with app.run_test(size=SIZES[seed % len(SIZES)], notifications=True) as pilot:
            driver = Driver(app, pilot)
            for opener in openers[seed % 3 :: 3]:
                keys = [opener, *random.choices(PAGING, k=2), *random.choices(EVERY_KEY, k=5)]
                print(app.size, keys)  # shown if it fails
                await driver.burst(*keys)
                await pilot.resize_terminal(*random.choice(SIZES))
                await driver.burst(*random.choices(EVERY_KEY, k=2), *["escape"] * 4)
                assert app.failure is None and app.is_running


@pytest.mark.parametrize(("opener", "size"), [("m", (120, 40)), ("m", (80, 4)), ("w", (80, 2))])
async def test_a_list_is_paged_before_it_has_a_size(opener, size):
    with Memory() as memory:
        memory.facts.add("I like tea")
    async with browsing(three_days(), size=size) as app:
        await app.burst(opener, "pagedown", "pagedown", "pageup")
        await app.until(lambda: any(one.option_count for one in app.app.screen.query("OptionList")))
        await app.press("pagedown", "pageup")
        assert app.app.failure is None
