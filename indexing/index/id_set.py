"""A set of id hashes that stays small when a source holds millions of records."""

from array import array
from bisect import bisect_left

_MAX_LOOSE = 20_000


class IdHashSet(set[int]):
    """Supports `add` and `in`. `pack` moves the members to sorted arrays, at a tenth the size."""

    def __init__(self) -> None:
        super().__init__()
        self._packed: list[array[int]] = []

    def __contains__(self, value: object) -> bool:
        return super().__contains__(value) or (
            isinstance(value, int)
            and any(run[bisect_left(run, value) % len(run)] == value for run in self._packed)
        )

    def pack(self) -> None:
        """Pack the members that were added since the last time, if they are many."""
        if len(self) > _MAX_LOOSE:
            self._packed.append(array("q", sorted(self)))
            self.clear()
