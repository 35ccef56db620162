"""Exports as a web page, with masks, and within a budget, on a made-up session."""

import base64
import json
from html.parser import HTMLParser

import pytest

from lmem_tui.word_diff import changed_words
from tests.support import exported, lmem, transcript_line, write_transcript

MARKUP = '<script>alert("x")</script></pre><img src=x onerror=y>&amp;'
KEY = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2"
PNG = b"\x89PNG\r\n\x1a\nmade up"


def write(home, *steps):
    lines = [
        transcript_line(f"{n:032}", content, f"2026-12-16T{10 + n // 60}:{n % 60:02}:00Z", role)
        for n, (role, content) in enumerate(steps)
    ]
    write_transcript(home, "s1", *lines)


def tool(name, arguments, output="done"):
    return (
        ("assistant", [{"type": "tool_use", "id": name, "name": name, "input": arguments}]),
        ("user", [{"type": "tool_result", "tool_use_id": name, "content": output}]),
    )


def edit(old, new, path="/srv/shop/cart.py"):
    return tool("Edit", {"file_path": path, "old_string": old, "new_string": new})


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(source)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.texts.append(data)


def test_a_page_holds_diffs_and_pictures_and_no_stored_markup(home, tmp_path):
    picture = {"type": "base64", "media_type": "image/png", "data": base64.b64encode(PNG).decode()}
    write(
        home,
        ("user", [{"type": "text", "text": MARKUP}, {"type": "image", "source": picture}]),
        *edit("total = sum(a)", "total = max(a)", MARKUP),
        *tool("Bash", {"command": MARKUP}, "last output " + MARKUP),
        *tool(MARKUP, {MARKUP: MARKUP}),
        ("assistant", f"```{MARKUP}\n{MARKUP}\n```\nDone."),
    )
    lmem("export", "-o", tmp_path / "out.html")
    source = (tmp_path / "out.html").read_text()
    page = Page(source)
    assert MARKUP in page.texts
    assert any("last output " + MARKUP in text for text in page.texts)
    assert "<mark>sum</mark>" in source
    assert "<mark>max</mark>" in source
    assert "script" not in {tag for tag, _ in page.tags}
    sources = [attrs["src"] for _, attrs in page.tags if "src" in attrs]
    assert sources == [f"data:image/png;base64,{picture['data']}"]
    assert all(attrs.get("href", "#").startswith("#") for _, attrs in page.tags)


@pytest.mark.parametrize(
    "options",
    [["--format", name] for name in ("md", "text", "jsonl", "html")] + [["--budget", 3000]],
)
def test_secrets_are_announced_or_masked_everywhere(home, options):
    write(
        home,
        ("user", "x" * 55 + f" {KEY} and DB_PASSWORD=tr0ub4dor" + " padding" * 20),
        *edit("token = None", f"token = '{KEY}'"),
        ("assistant", "I logged in with tr0ub4dor."),
    )
    plain = lmem("export", *options)
    assert KEY in plain.stdout
    assert "2 likely secrets; --mask" in plain.stderr
    masked = lmem("export", *options, "--mask")
    assert "ghp_a1" not in masked.stdout
    assert "tr0ub4dor" not in masked.stdout
    assert "I logged in with [masked password]." in masked.stdout


def test_importing_a_masked_export_changes_nothing(home):
    write(home, ("user", f"The key is {KEY}."))
    masked = lmem("export", "--format", "jsonl", "--mask").stdout
    assert json.loads(masked)["text"] == "The key is [masked GitHub token]."
    lmem("import", "-", stdin=masked)
    assert [record["text"] for record in exported()] == [f"The key is {KEY}."]


@pytest.mark.parametrize("budget", [400, 700, 2500, 6000, 100_000])
def test_a_handoff_fits_and_prefers_prompts_and_the_latest_turn(home, budget):
    steps = []
    for n in range(12):
        steps += [("user", f"Request {n}."), ("assistant", f"Working on {n}. " * 30)]
        steps += [*edit("a", f"b{n}"), ("assistant", f"Ending {n}. " + "More words. " * 40)]
    write(home, *steps)
    text = lmem("export", "--budget", budget).stdout
    assert len(text) <= budget
    assert "Request 11." in text
    assert "Left out:" in text
    if budget >= 700:
        assert text.index("Request 11.") < text.index("Ending 11.")
    if budget >= 2500:
        assert all(f"Request {n}." in text for n in range(12))
        assert ("Working on 0." in text) == ("replies" not in text) == (budget == 100_000)


def test_changed_words_pairs_similar_lines_only():
    lines = [" same", "-x = old(1)", "-entirely", "+x = new(1)", "+different"]
    assert changed_words(lines) == {1: [(5, 8)], 3: [(5, 8)], 2: [], 4: []}
