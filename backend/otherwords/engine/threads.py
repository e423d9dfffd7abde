"""How many threads this process can really run at once."""

import contextlib
import os
from pathlib import Path

import psutil

_CGROUP = Path("/sys/fs/cgroup")


def usable_cores(cgroup: Path = _CGROUP) -> int:
    """The smallest of every limit in force. In a container the host's count is ruinous."""
    # Two threads on one core decode no faster than one.
    limits = [float(psutil.cpu_count(logical=False) or os.cpu_count() or 1)]
    if hasattr(os, "sched_getaffinity"):
        limits.append(len(os.sched_getaffinity(0)))
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with contextlib.suppress(OSError, ValueError):  # No such file, or "max" for no limit.
            quota, period = " ".join((cgroup / name).read_text() for name in files).split()
            limits.append(int(quota) / int(period))
    with contextlib.suppress(KeyError, ValueError):
        limits.append(float(os.environ["CPU_CORES"]))  # Set by Hugging Face Spaces.
    return max(1, int(min(limit for limit in limits if limit > 0)))
