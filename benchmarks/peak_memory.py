"""Score standard input, keeping every record, and print this process's peak memory in MB."""

import re
import resource
import sys
from pathlib import Path

from measuring import MODEL, THREADS

import otherwords


def peak() -> float:
    if sys.platform == "darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    # On Linux, ru_maxrss starts at the parent's peak.
    (kilobytes,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kilobytes) / 2**10


if __name__ == "__main__":
    with otherwords.load(MODEL, threads=THREADS) as model:
        score = model.score(sys.stdin.read()).wait()
        print(peak())
