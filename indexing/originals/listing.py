"""Finding stored originals by either of the two keys that begin their file names."""

# Grouping 20,000 names costs as much as dozens of scans, and a hook makes only a few lookups.
_SCANS_BEFORE_GROUPING = 16


class NameListing:
    """The file names in one source's folder."""

    def __init__(self, source: str, file_names: list[str]) -> None:
        self._source = source
        self._file_names = dict.fromkeys(file_names)
        self._by_key: dict[str, list[str]] | None = None
        self._scans = 0

    def __bool__(self) -> bool:
        return bool(self._file_names)

    def get(self, key: str) -> list[str]:
        """Return the `Original.name` of each file with this key, in the order of listing."""
        self._scans += 1
        if self._by_key is None and self._scans > _SCANS_BEFORE_GROUPING:
            self._by_key = {}
            for name in self._file_names:
                self._group(name)
        if self._by_key is None:
            found = [name for name in self._file_names if key in name and key in _keys(name)]
        else:
            found = [name for name in self._by_key.get(key, ()) if name in self._file_names]
        return [f"{self._source}/{name}" for name in found]

    def add(self, file_name: str) -> None:
        self._file_names[file_name] = None
        self._group(file_name)

    def remove(self, file_name: str) -> None:
        self._file_names.pop(file_name, None)

    def _group(self, file_name: str) -> None:
        if self._by_key is not None:
            for key in _keys(file_name):
                self._by_key.setdefault(key, []).append(file_name)


def _keys(file_name: str) -> list[str]:
    return file_name.split("-")[:2]
