"""One package per source, each with a `SPEC`. Plain modules here hold code that sources share."""
