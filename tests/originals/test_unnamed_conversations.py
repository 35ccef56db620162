"""An export's conversation that has no id still belongs to the session that its reader names."""

import json

from tests.originals.helpers import everything_written, given_back, import_paths, messages
from tests.support import lmem


def test_it_is_exported_with_its_session_and_reached_by_forget(tmp_path):
    def chat(name, time):
        said = {"role": "user", "content": f"a made-up question on {name}", "timestamp": time}
        return {"chat": {"history": {"messages": {name: said}}}}

    path = tmp_path / "chats.json"
    path.write_text(json.dumps([chat("beans", 1790000000), chat("leeks", 1790000100)]))
    import_paths(path)
    beans, _ = messages()
    assert [b"beans" in x for x in given_back(f"session:{beans.session}").values()] == [True]
    lmem("forget", "--yes", "--id", beans.id)
    assert b"question on beans" not in everything_written()
    assert b"question on leeks" in b"".join(given_back().values())
