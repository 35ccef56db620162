"""Lower bounds for each job: `python -m benchmarks.floors empty|repaint|fts DATA_DIR`."""

import sys


def empty() -> None:
    from textual.app import App, ComposeResult
    from textual.widgets import Static

    class Empty(App[None]):
        def compose(self) -> ComposeResult:
            yield Static("ready")

    Empty().run()


def repaint() -> None:
    """Run an app that redraws every cell of an unstyled screen on each key."""
    from rich.segment import Segment
    from textual.app import App, ComposeResult
    from textual.strip import Strip
    from textual.widget import Widget

    class Lines(Widget):
        top = 0

        def render_line(self, y: int) -> Strip:
            text = f"ready {self.top + y} plain words " * 30
            return Strip([Segment(text[: self.size.width], self.rich_style)], self.size.width)

    class Repaint(App[None]):
        def compose(self) -> ComposeResult:
            yield Lines()

        def on_key(self) -> None:
            lines = self.query_one(Lines)
            lines.top += 1
            lines.refresh()

    Repaint().run()


def fts(data_dir: str) -> None:
    """Print the seconds that a bare FTS5 insert of an archive's text takes, and the text's size."""
    import time
    from pathlib import Path
    from tempfile import TemporaryDirectory

    import apsw
    import msgspec

    texts = [
        msgspec.json.decode(line)["text"]
        for day in sorted(Path(data_dir, "main").iterdir())
        for line in day.read_bytes().split(b"\n")[:-1]
    ]
    with TemporaryDirectory(dir=data_dir) as folder:
        db = apsw.Connection(f"{folder}/bare.db")
        started = time.perf_counter()
        with db:
            db.execute("CREATE VIRTUAL TABLE bare USING fts5(text, content='')")
            # The same tuning as lmem's own, without which the floor would be half as high again.
            db.execute("INSERT INTO bare (bare, rank) VALUES ('hashsize', ?)", (32 << 20,))
            db.executemany("INSERT INTO bare (rowid, text) VALUES (?, ?)", enumerate(texts))
        print(time.perf_counter() - started, sum(len(text.encode()) for text in texts))
        db.close()


if __name__ == "__main__":
    if sys.argv[1] == "fts":
        fts(sys.argv[2])
    else:
        {"empty": empty, "repaint": repaint}[sys.argv[1]]()
