"""Stopping a job for real, in a forked process, at chosen moments of its writing."""

import errno
import os
import signal
import sys
import traceback
from random import Random

_FILE_EVENTS = {"open", "os.rename", "os.remove", "os.mkdir", "os.rmdir", "tests.moment"}


def is_stopped(job, folder, moment, fault="kill"):
    """Runs `job` up to its `moment`th change under `folder`. False if it finished first."""
    if child := os.fork():
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert code in (0, -signal.SIGKILL if fault == "kill" else errno.ENOSPC)
        return code != 0
    seen, code = 0, 1

    def count(event, arguments):
        nonlocal seen
        if event not in _FILE_EVENTS or not str(arguments[0]).startswith(str(folder)):
            return
        if event == "open" and not arguments[2] & os.O_CREAT:
            return
        seen += 1
        if seen > moment and fault == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        if seen > moment and event in ("open", "tests.moment"):
            raise OSError(errno.ENOSPC, "No space left on device")

    try:
        sys.addaudithook(count)
        result = job()
        code = errno.ENOSPC if "No space left" in str(result) else int(result != 0)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(code)


def interruptions(job, folder, latest, count=10):
    """Yields after each of `count` seeded stops: kills, and for every third a full disk."""
    random = Random(0)
    for number in range(count):
        fault = "full disk" if number % 3 == 2 else "kill"
        assert is_stopped(job, folder, random.randint(1, latest), fault), "it ended too soon"
        yield


def contents(folder):
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}
