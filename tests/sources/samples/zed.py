"""A made-up Zed thread."""

import json

import zstandard

from tests.sources.samples import PROJECT, database

ESTIMATED_TIMES = True


def save_thread(home, messages, updated):
    data = zstandard.compress(json.dumps({"messages": messages}).encode())
    return database(
        home / ".local/share/zed/threads/threads.db",
        "CREATE TABLE threads (id, summary, updated_at, data_type, data, folder_paths)",
        {"threads": [("t1", "Cart", updated, "zstd", data, PROJECT)]},
    )


def write(home, turns):
    messages = [
        {speaker: {"content": [{"Text": text}]}}
        for turn in turns
        for speaker, text in (("User", turn.prompt), ("Agent", turn.reply))
    ]
    return save_thread(home, messages, turns[-1].iso(2))
