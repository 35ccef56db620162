"""Read Kilo Code's tasks with Cline's reader."""

from functools import partial

from indexing.sources.formats.cline.tasks import read_task
from indexing.sources.formats.kilo_task import SPEC

read = partial(read_task, SPEC)
