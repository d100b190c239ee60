"""What this machine offers."""

import os
import platform
from functools import cache
from pathlib import Path


def _words(path: str) -> list[str]:
    try:
        return Path(path).read_text().split()
    except OSError:
        return []


@cache
def _core_quota() -> int | None:
    """The container's limit, under control groups of version 2 or 1."""
    version_1 = _words("/sys/fs/cgroup/cpu/cpu.cfs_quota_us") + _words("/sys/fs/cgroup/cpu/cpu.cfs_period_us")
    quota = _words("/sys/fs/cgroup/cpu.max") or version_1
    return max(1, int(quota[0]) // int(quota[1])) if len(quota) == 2 and quota[0].isdigit() else None


def available_cores() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(allowed, _core_quota() or allowed)


@cache
def memory_bytes() -> int:
    """The machine's memory, or the container's limit if that is less."""
    limits = _words("/sys/fs/cgroup/memory.max") + _words("/sys/fs/cgroup/memory/memory.limit_in_bytes")
    physical = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return min([physical, *(int(limit) for limit in limits if limit.isdigit())])


@cache
def processor() -> str:
    info = Path("/proc/cpuinfo")
    for line in info.read_text().splitlines() if info.exists() else ():
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.machine()
