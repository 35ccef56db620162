"""Measure a model's similarity scale, so that one set of weights and thresholds suits any model.

Models differ widely: unrelated texts score about 0 with MiniLM and 0.75 with E5.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from indexing.embeddings.spec import Calibration, Scale

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Vectors = NDArray[np.float32]

# Made-up queries, each with a message that answers it in other words.
_PAIRS = (
    ("why is the site slow", "The page takes nine seconds to load because no image is cached."),
    ("undo my last commit", "Run git reset to take back the change that you just made."),
    ("login keeps failing", "Users cannot sign in, since the password check always says no."),
    ("where did we go on holiday", "We spent two weeks in Portugal last summer, by the sea."),
    ("disk is full", "There is no space left on the drive, so I deleted the old logs."),
    ("make the button bigger", "I increased the padding and font size of the submit control."),
    ("what is the dog called", "Our new puppy's name is Biscuit, and he chews everything."),
    ("cost of the subscription", "The plan is twelve euros a month, billed once a year."),
    ("tests hang on the server", "The suite never finishes in CI: a fixture waits for a lock."),
    ("dinner recipe ideas", "Tonight you could cook lentil soup, or pasta with mushrooms."),
    ("database schema change", "The migration adds an email column to the customers table."),
    ("when is the doctor's visit", "Your appointment at the clinic is on Thursday at ten."),
)


class Encoding(NamedTuple):
    """A text's unit vector, and its own tokens, each with a contextual unit vector."""

    vector: "Vectors"
    tokens: list[int]
    rows: Any
    """In half precision, since encodings are cached."""

    def closest_in(self, other: "Encoding") -> "Vectors":
        """Return, for each token, its greatest similarity to a token of the other text."""
        closest: Vectors = (self.rows.astype("float32") @ other.rows.astype("float32").T).max(1)
        return closest


def measure(encode: Callable[..., Encoding]) -> Calibration:
    """Return a model's mean similarities for the matching pairs and for all the others."""
    queries = [encode(query, query=True) for query, _ in _PAIRS]
    passages = [encode(passage) for _, passage in _PAIRS]

    def scale(table: list[list[float]]) -> Scale:
        others = [value for n, row in enumerate(table) for value in row[:n] + row[n + 1 :]]
        matching = [row[n] for n, row in enumerate(table)]
        return Scale(sum(others) / len(others), sum(matching) / len(matching))

    return Calibration(
        scale([[float(q.vector @ p.vector) for p in passages] for q in queries]),
        scale([[float(q.closest_in(p).mean()) for p in passages] for q in queries]),
    )
