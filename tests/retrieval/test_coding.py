"""Search where tools were used: passages, names, repeats, turns and periods. All are made up."""

import json

import pytest

from indexing.embeddings.backfill import embed_pending
from indexing.message import PROGRAM
from indexing.retrieval.translation import foreign_prompt_share
from indexing.text.normalize import document_text, identifier_parts
from tests.retrieval.helpers import NOW, ask, best_first, found, talk, tool_output
from tests.support import facade, lmem, memory_with, message, needs_model

ERROR = "KeyError: 'postcode' in build_label"


def command(text, ts="2026-12-16T11:59:00Z"):
    return message(
        f"command: {text}", ts, "assistant", type="action", kind="tool_call", tool="Bash"
    )


def failed_attempt():
    return [
        message("Print the labels", "2026-12-16T10:00:00Z"),
        tool_output(ERROR, "2026-12-16T10:01:00Z", is_error=True),
        tool_output(ERROR, "2026-12-16T10:02:00Z", is_error=True),
        message("I added a default for the field.", "2026-12-16T10:03:00Z", "assistant"),
        message("still doesn't work", "2026-12-16T10:04:00Z"),
        message("The column is called zip; renamed.", "2026-12-16T10:05:00Z", "assistant"),
    ]


@pytest.mark.parametrize(
    ("word", "parts"),
    [
        ("computeParcelSurcharge", "compute parcel surcharge"),
        ("HTTPServer", "http server"),
        ("parseURLs", "parse urls"),
        ("utf8Decode", "utf8 decode"),
        ("Parcel", ""),
        ("aGVsbG8gd29ybGQ", ""),
    ],
)
def test_names_are_split_and_random_strings_are_not(word, parts):
    assert " ".join(identifier_parts(word)) == parts


def test_each_name_is_split_once_after_the_text():
    assert document_text("fooBar fooBar v1.2") == "fooBar fooBar v1.2 · 1.2 · foo bar"


@pytest.mark.parametrize(
    "query", ["surcharge", "ParcelSurcharge", "computeparcelsurcharge", "9f3c2ab", "2.14.1"]
)
def test_a_piece_of_a_name_hash_or_version_is_an_exact_hit(query):
    text = "computeParcelSurcharge changed in 9f3c2ab71d0e, after v2.14.1"
    assert found(memory_with(*talk(text, "Noted")), query) == [text]


def test_a_whole_name_outranks_its_parts_in_a_row():
    whole = tool_output("class ParcelSurcharge extends Fee {}")
    memory = memory_with(*talk("the parcel surcharge is too high"), whole)
    assert best_first(ask(memory, "ParcelSurcharge"))[0] == whole.text


def test_words_scattered_through_output_do_not_end_the_search():
    filler = "lorem ipsum dolor " * 40
    scattered = tool_output(filler.join(["gateway ", "timeout ", "uploading "]))
    wanted = tool_output("504 gateway timeout", "2026-12-16T12:01:00Z", is_error=True)
    answer = ask(memory_with(*talk("Send it"), scattered, wanted), "uploading gateway timeout")
    assert best_first(answer)[0] == wanted.text
    assert "exact" not in {hit.match for hit in answer.hits}


def test_a_pasted_traceback_finds_its_earlier_self_despite_paths_and_numbers():
    frame = 'File "{}/labels.py", line {}, in build_label\nKeyError: postcode (request {})'
    earlier = tool_output(frame.format("/home/ana/shop", 41, "7be1d09c"), is_error=True)
    listing = tool_output("/srv/app/v2/labels.py\n/srv/app/v2/cart.py", "2026-12-16T12:05:00Z")
    memory = memory_with(*talk("Print the labels"), earlier, listing)
    answer = ask(memory, frame.format("/srv/app/v2", 88, "c04f77a1"), meaning="never")
    assert [(hit.message.text, hit.weak) for hit in answer.hits if hit.rank == 1] == [
        (earlier.text, False)
    ]


@needs_model
def test_a_command_is_found_by_what_it_does_and_an_unknown_subject_is_only_guessed():
    wanted = command("du -sh build\ndescription: Show the disk usage of the build directory")
    memory = memory_with(*talk("Tidy the repository", "Done."), wanted, command("git status"))
    embed_pending(memory)
    answer = ask(memory, "how much space does that folder take")
    assert best_first(answer)[0] == wanted.text
    assert all(hit.weak for hit in ask(memory, "terraform state lock in the build").hits)


def test_repeats_collapse_into_the_last_with_its_turn_and_what_followed():
    search = facade(memory_with(*failed_attempt())).search
    result = search.recall("KeyError postcode", now=NOW).as_json()
    (hit,) = result["hits"]
    assert (hit["ts"][11:16], hit["repeats"], result["total"]) == ("10:02", 2, 2)
    assert result["notes"] == []
    assert hit["session_title"] == hit["turn"]["prompt"] == "Print the labels"
    assert hit["turn"]["reply"] == "I added a default for the field."
    assert hit["turn"]["next_prompt"] == "still doesn't work"
    assert hit["turn"]["next_reply"] == "The column is called zip; renamed."
    assert len(search.recall("KeyError postcode", limit=0).hits) == 2


def test_recall_prints_the_session_and_what_happened_next():
    memory_with(*failed_attempt())
    printed = lmem("--no-sync", "recall", "KeyError postcode").stdout
    for part in ("session s1", "last of 2 times", "asked: Print", "said next: still doesn't"):
        assert part in printed
    hit = json.loads(lmem("--no-sync", "recall", "default field", "--json").stdout)["hits"][0]
    assert hit["turn"]["next_prompt"] == "still doesn't work"


def test_context_gives_the_speech_on_each_side():
    search = facade(memory_with(*failed_attempt())).search
    (hit,) = search.with_context(search.recall("default field"), 1).hits
    assert [one.text for one in hit.before + hit.after] == [
        "Print the labels",
        "still doesn't work",
    ]


def test_a_session_that_a_program_drove_ranks_last():
    warm_up = message("Say ready", role="system", session="auto", kind=PROGRAM, type="meta")
    automatic = message("invoice", "2026-12-16T11:00:00Z", "assistant", "auto")
    memory = memory_with(*talk("Please look into the totals on that invoice"), warm_up, automatic)
    assert best_first(ask(memory, "invoice"))[1] == automatic.text


def test_a_question_about_a_period_covers_its_days_and_projects():
    messages = talk(
        "Water the roses", "Watered", start="2026-12-10T09:00:00Z", session="g", project="/garden"
    )
    for day in range(7, 12):
        lines = [f"{who} {day} {n}" for n in range(10) for who in ("task", "done")]
        start = f"2026-12-{day:02}T10:00:00Z"
        messages += talk(*lines, start=start, session=f"s{day}", project="/shop")
    texts = best_first(ask(memory_with(*messages), "what did we do last week?", limit=12))
    assert {"Water the roses", "Watered", "task 7 0", "done 7 0", "task 11 0"} <= set(texts)
    assert len({text.split()[1] for text in texts if text.startswith("task")}) == 5


@pytest.mark.parametrize("meaning", ["auto", "never"])
def test_the_best_match_is_found_behind_a_thousand_newer_ones(meaning):
    old = message("ledger", "2025-01-01T10:00:00Z", session="old")
    newer = talk(*(f"note {n} mentions the ledger among other things" for n in range(1000)))
    assert best_first(ask(memory_with(old, *newer), "ledger", meaning=meaning))[0] == "ledger"


@pytest.mark.parametrize(
    "query",
    [
        "supprimer les colonnes vides",
        "eliminar las columnas vacías",
        "die leeren Tabellenspalten entfernen",
        "空のカラムを削除した",
    ],
)
def test_a_foreign_query_is_put_into_english_with_a_note(query):
    wanted = "Remove the empty columns of the table"
    answer = ask(memory_with(*talk(wanted, "The header is blue")), query, meaning="never")
    assert best_first(answer)[0] == wanted
    assert any("in English" in note for note in answer.notes)


@pytest.mark.parametrize("query", ["les colonnes vides manquent", "lent cola to the police"])
def test_a_query_in_english_or_in_the_archives_language_is_not_translated(query):
    memory = memory_with(*talk("Il y a des colonnes vides", "A slow queue, and a missing font"))
    assert not any("in English" in note for note in ask(memory, query, meaning="never").notes)


def test_the_share_of_prompts_that_are_not_english():
    prompts = ["fix the test", "add a flag to it", "why is it slow", "run ruff"]
    prompts += [
        "ajoute un test pour la page",
        "テストを直して",
        "почему так медленно",
        "das ist ein Fehler",
    ]
    memory = memory_with(*talk(*prompts, role="user"))
    assert foreign_prompt_share(memory.catalog) == 0.5


@needs_model
def test_a_name_that_was_never_written_makes_a_likeness_a_guess():
    said = "The cache is kept in one JSON file for each project"
    memory = memory_with(*talk(said, "Noted."), command("git status"))
    embed_pending(memory)
    assert not all(hit.weak for hit in ask(memory, "cache kept in plain files").hits)
    assert all(hit.weak for hit in ask(memory, "cache moved to memcached").hits)


@pytest.mark.parametrize(
    "layout",
    [
        "Traceback (most recent call last):\n{frames}\n{error}",
        "Traceback (most recent call last): {flat} {error}",
        "{error}\n{calls}",
    ],
)
@needs_model
def test_the_error_of_a_deep_trace_outweighs_its_frames(layout):
    error = "QuotaError: the label printer refused the batch"
    frames = [f'  File "/srv/web/step{n}/view_{n}.py", line {n}, in serve_{n}' for n in range(40)]
    calls = [f"    at View.serve_{n} (/srv/web/step{n}/view_{n}.js:{n}:5)" for n in range(40)]
    parts = {"frames": "\n".join(frames), "flat": " ".join(frames), "calls": "\n".join(calls)}
    same_frames = tool_output(layout.format(error="OSError: disk full", **parts), is_error=True)
    wanted = tool_output(error, "2026-12-16T12:05:00Z", is_error=True)
    memory = memory_with(*talk("Print the labels"), same_frames, wanted)
    embed_pending(memory)
    best = min(ask(memory, layout.format(error=error, **parts)).hits, key=lambda hit: hit.rank)
    assert (best.message.text, best.weak) == (error, False)


@pytest.mark.parametrize("name", ["print_label", "printLabel"])
def test_words_that_form_a_name_outrank_the_same_words_in_a_sentence(name):
    wanted = f"I moved {name} to its own module, since the checkout page needs it too."
    memory = memory_with(*talk("print a label", wanted), command("ls"))
    assert best_first(ask(memory, "print label"))[0] == wanted


def test_a_system_prompt_comes_after_output_that_matches_as_well():
    output = tool_output("the sandbox denies network access to the registry")
    rules = message(
        "sandbox network", "2026-12-16T12:05:00Z", "system", type="meta", kind="context"
    )
    memory = memory_with(*talk("Install it"), output, rules)
    assert best_first(ask(memory, "sandbox network"))[0] == output.text


def test_a_foreign_word_is_translated_though_english_words_share_its_stem():
    memory = memory_with(*talk("Count the lines and the messages"), command("ls"))
    answer = ask(memory, "las líneas de los archivos con mensajes y errores", meaning="never")
    assert "line" in answer.query.gist.split()


def test_a_word_without_a_translation_is_named():
    memory = memory_with(*talk("Remove the empty columns"), command("ls"))
    answer = ask(memory, "supprimer les colonnes biscornues", meaning="never")
    assert best_first(answer)[0] == "Remove the empty columns"
    assert 'No translation is known for "biscornues".' in answer.notes[0]


def test_not_before_a_keyword_says_what_it_left_out():
    answer = ask(memory_with(*talk("The constraint failed")), "NOT NULL constraint failed")
    assert 'Messages with NULL were left out; quote "NOT NULL" to find it.' in answer.notes


def test_a_greeting_does_not_stand_for_its_session_in_an_overview():
    texts = ["Hi!", "Hello.", "Add a postcode field", "Added.", "and test it", "Tested."]
    lines = [
        message(text, f"2026-12-16T10:0{n}:00Z", ("user", "assistant")[n % 2])
        for n, text in enumerate(texts)
    ]
    answer = ask(memory_with(*lines), "what did we do on 2026-12-16?", limit=2)
    assert [hit.message.text for hit in answer.hits] == texts[2:4]


@pytest.mark.parametrize("length", [8, None])
def test_the_id_of_a_message_names_its_session(length):
    lines = failed_attempt()
    memory = memory_with(*lines, message("Print the invoices", session="s2"))
    assert found(memory, f"print session:{lines[3].id[:length]}") == ["Print the labels"]
