"""Writing messages out of lmem: as text, Markdown, JSON Lines, a web page or a hand-off."""
