"""torch's threads in a forked process."""

import os

import torch

_FIRST_PROCESS = os.getpid()


def use_one_thread_if_forked() -> None:
    """Limit torch to one thread in a forked process. Call this before computing.

    OpenMP's threads do not survive a fork, and a child that waits for them hangs, as under
    `nlp.pipe(n_process=2)`. A child that runs none of our components keeps its threads. One that
    runs another torch model first must call `torch.set_num_threads(1)` itself.
    """
    if os.getpid() != _FIRST_PROCESS and torch.get_num_threads() > 1:
        torch.set_num_threads(1)
