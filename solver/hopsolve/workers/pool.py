"""Workers on this machine or on a cluster, behind one queue."""

import math
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from hopsolve.machine import available_cores
from hopsolve.workers.admission import Admission, Ticket
from hopsolve.workers.base import Worker, Workers
from hopsolve.workers.local import LocalWorkers
from hopsolve_api.addresses import is_loopback
from hopsolve_api.errors import InputError


@dataclass(frozen=True)
class Cluster:
    address: str
    insecure: bool = False

    def workers(self) -> Workers:
        if not (self.address.startswith("tls://") or is_loopback(self.address) or self.insecure):
            cause = "whoever can reach a Dask scheduler can run code on its workers and clients"
            raise InputError(f"the cluster {self.address} is not loopback or tls://, and {cause}; see --insecure")
        try:
            from hopsolve.workers.cluster import ClusterWorkers
        except ImportError as error:
            raise InputError(f"--cluster needs the cluster extra: {error}") from None
        return ClusterWorkers(self.address)


class Pool:
    """A server's pool keeps its workers warm, and one more on this machine for short calls."""

    def __init__(
        self,
        workers: int,
        cluster: Cluster | None,
        *,
        serving: bool,
        memory: float = math.inf,
        most_waiting: float = math.inf,
    ) -> None:
        self.remote, self.serving, self.memory = cluster is not None, serving, memory
        self.on_crash: Callable[[], None] = lambda: None
        local_count = serving + (0 if cluster else workers)
        self._local = LocalWorkers(local_count, warm=serving)
        self._main = cluster.workers() if cluster else self._local
        if cluster:
            self.admission = Admission(0, 0, math.inf, most_waiting, serving)
        else:
            self.admission = Admission(
                available_cores() if serving else max(workers, available_cores()),
                workers,
                memory,
                most_waiting,
                serving,
            )

    @property
    def gpus(self) -> list[str]:
        return self._main.gpus

    async def start(self) -> None:
        for workers in dict.fromkeys((self._local, self._main)):
            await workers.start(self.admission.resize)

    async def close(self) -> None:
        for workers in dict.fromkeys((self._local, self._main)):
            await workers.close()

    @asynccontextmanager
    async def worker(self, ticket: Ticket, patience: float = math.inf, **uses: Any) -> AsyncIterator[Worker]:
        async with (
            self.admission.turn(ticket, patience),
            (self._local if ticket.in_extra_slot else self._main).lend(**uses) as worker,
        ):
            yield worker
