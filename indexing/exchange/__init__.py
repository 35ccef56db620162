"""Exchanging the archive with other machines through a shared folder. See docs/machines.md."""
