"""Watch processes end."""

import time

import psutil


def still_running(processes, seconds=30):
    """Those that have not ended in time. A zombie has: a container may have nobody to reap it."""
    deadline = time.monotonic() + seconds
    while (processes := list(filter(_runs, processes))) and time.monotonic() < deadline:
        time.sleep(0.1)
    return processes


def _runs(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
