"""Regenerate the pictures in this folder from the made-up demo archive: `make screenshots`."""

import asyncio
import os
import re
import sys
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import resvg_py

from indexing.config import Config, EmbeddingConfig
from indexing.memory import Memory, Settings
from lmem_tui.browser.app import LmemApp
from lmem_tui.demo import fill_demo

NOW = datetime(2026, 12, 17, 15, 30, tzinfo=UTC)
SCENES = {
    "timeline": ["k", "enter", "G"],
    "sessions": ["p"],
    "outline": ["o", "k"],
    "edits": ["E", "j", "j"],
    "digest": ["W"],
    "search": ["/", *"test"],
    "memories": ["m", "p", ">", ">"],
}


def to_png(svg: str) -> bytes:
    # The SVG names a web font, which resvg cannot load; it would draw no text.
    svg = re.sub(r"@font-face \{.*?\}", "", svg, flags=re.DOTALL)
    svg = svg.replace("Fira Code", "DejaVu Sans Mono").replace(
        "font-family: arial", "font-family: DejaVu Sans"
    )
    return bytes(resvg_py.svg_to_bytes(svg_string=svg))


async def screenshot(memory: Memory, keys: list[str], size: tuple[int, int] = (112, 36)) -> bytes:
    app = LmemApp(memory)
    async with app.run_test(size=size) as pilot:
        for key in [*keys, None]:
            await pilot.pause()
            if key:
                await pilot.press(key)
        while any(not worker.is_finished for worker in app.workers):
            await pilot.pause(0.1)
        await pilot.pause(0.3)
        return to_png(app.export_screenshot(title="lmem"))


def main() -> None:
    os.environ.pop("NO_COLOR", None)
    config = Config(theme="dark", embedding=EmbeddingConfig(enabled=False))
    for name in sys.argv[1:] or SCENES:
        with (
            TemporaryDirectory() as folder,
            Memory(Settings(folder, "", config, UTC, NOW)) as memory,
        ):
            fill_demo(memory)
            Path(__file__).with_name(f"{name}.png").write_bytes(
                asyncio.run(screenshot(memory, SCENES[name]))
            )


if __name__ == "__main__":
    main()
