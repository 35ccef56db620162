"""What the list screen can show: sessions, an outline, edits, commands and the digest."""
