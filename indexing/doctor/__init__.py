"""The read-only health checks behind `lmem doctor`."""
