"""A made-up Kilo Code task."""

from tests.sources.samples.cline import save_task, task_folder


def write(home, turns):
    return save_task(task_folder(home, "kilocode.kilo-code"), turns, "text")
