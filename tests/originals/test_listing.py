"""A listing gives the same names before and after it groups them."""

from indexing.originals.listing import NameListing


def test_lookups_follow_additions_and_removals():
    listing = NameListing("codex", ["aa-bb-1.zst", "cc-bb-aa.zst"])
    for n in range(40):
        listing.add(name := f"aa-dd-{n}.zst")
        assert listing.get("aa") == ["codex/aa-bb-1.zst", f"codex/{name}"]
        listing.remove(name)
        assert listing.get("dd") == []
        assert listing.get("bb") == ["codex/aa-bb-1.zst", "codex/cc-bb-aa.zst"]
