"""Stopping a job for real, in a forked process, at chosen moments of its writing."""

import contextlib
import errno
import itertools
import os
import shutil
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


def states_after_stops(job, folder, fault, into):
    """Copies of each distinct state of `folder` that stopping `job` at any file operation leaves.

    A kill leaves what is on the disk at that moment, so one run shows them all. For a full disk,
    `job` runs again for each file that it creates, and that and all later creations fail.
    """
    original, seen, is_watching, budget = into / "original", set(), False, 0

    def keep_state():
        visible = {name: data for name, data in contents(folder).items() if ".draft" not in name}
        if (state := hash(tuple(visible.items()))) not in seen:
            seen.add(state)
            shutil.copytree(folder, into / f"state-{len(seen)}")

    def watch(event, arguments):
        nonlocal is_watching, budget
        if not is_watching or event not in _FILE_EVENTS:
            return
        if fault == "kill":
            is_watching = False
            keep_state()
            is_watching = True
        elif event == "os.mkdir" or (event == "open" and arguments[2] & os.O_CREAT):
            budget -= 1
            if budget < 0:
                raise OSError(errno.ENOSPC, "No space left on device")

    def stop_everywhere():
        nonlocal is_watching, budget
        sys.addaudithook(watch)
        for allowed in itertools.count():
            is_watching, budget = True, allowed
            with contextlib.suppress(OSError):
                job()
            is_watching = False
            keep_state()
            if budget >= 0:
                return 0
            shutil.rmtree(folder)
            shutil.copytree(original, folder)

    shutil.copytree(folder, original)
    assert not is_stopped(stop_everywhere, into / "nowhere", 0)  # in a child, as hooks stay
    return sorted(into.glob("state-*"))
