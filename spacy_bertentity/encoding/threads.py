"""torch's threads in a forked process."""

import os

import torch

_FIRST_PROCESS = os.getpid()


def use_one_thread_if_forked() -> None:
    """Call this before computing: OpenMP's threads do not survive a fork, and a child that waits
    for them hangs. A child that runs none of our components keeps its threads."""
    if os.getpid() != _FIRST_PROCESS and torch.get_num_threads() > 1:
        torch.set_num_threads(1)
