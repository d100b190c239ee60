"""What `test_forks.py` runs in child processes."""

import ctypes
import os

from hopsolve.isolation import Child


def own_id(_):
    return os.getpid()


def hold_the_gil(link):
    link.send(os.getpid())
    ctypes.PyDLL(None).pause()


def start_a_child(_):
    """As a server's worker does for OR-Tools."""
    return os.getpid(), Child().wait_for("tests.children:own_id").value
