import pytest

from indexing.facts.rules import split_statements


@pytest.mark.parametrize(
    "said",
    [
        "Remember that the staging database is read-only.",
        "Remember that deploys go through Fly.",
        "Retiens que la base de test est à Lyon.",
        "Recuerda que el servidor está en Madrid.",
        "I fly aisle.",
    ],
)
def test_it_is_kept_verbatim(said):
    assert split_statements(said)[0] == [said]


@pytest.mark.parametrize(
    "said", ["Remember that the input may be null.", "Remember that you broke the build."]
)
def test_a_caution_about_the_task_is_not(said):
    assert split_statements(said)[0] == []
