"""Find, detect and read the transcripts and exports of each assistant."""
