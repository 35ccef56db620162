"""A made-up Roo Code task."""

from tests.sources.samples.cline import save_task, task_folder


def write(home, turns):
    return save_task(task_folder(home, "rooveterinaryinc.roo-cline"), turns, "text")
