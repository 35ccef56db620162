"""A made-up Takeout of Gemini's activity."""

from tests.sources.samples import save


def write(home, turns, verb="Prompted "):
    rows = [
        {
            "header": "Gemini Apps",
            "title": verb + turn.prompt,
            "time": turn.iso(),
            "safeHtmlItem": [{"html": f"<p>{turn.reply}</p>"}],
        }
        for turn in reversed(turns)
    ]
    return save(home / "Takeout/My Activity/Gemini Apps/MyActivity.json", rows)
