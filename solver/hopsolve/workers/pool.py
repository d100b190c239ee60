"""Workers on this machine or on a cluster, behind one queue."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from hopsolve.machine import available_cores
from hopsolve.workers.admission import Admission, Ticket
from hopsolve.workers.base import Workers
from hopsolve.workers.local import LocalWorkers
from hopsolve_api.addresses import is_loopback
from hopsolve_api.errors import InputError


@dataclass(frozen=True)
class Cluster:
    address: str
    insecure: bool = False

    def workers(self, patient: bool = False) -> Workers:
        if not (self.address.startswith("tls://") or is_loopback(self.address) or self.insecure):
            cause = "whoever can reach a Dask scheduler can run code on its workers and clients"
            raise InputError(f"the cluster {self.address} is not loopback or tls://, and {cause}; see --insecure")
        try:
            from hopsolve.workers.cluster import ClusterWorkers
        except ImportError as error:
            raise InputError(f"--cluster needs the cluster extra: {error}") from None
        return ClusterWorkers(self.address, patient)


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
        self._main = cluster.workers(patient=serving) if cluster else self._local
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

    def require_device(self, device: str) -> None:
        """For new work only: a stored job may wait for a GPU to come back."""
        if device == "gpu" and not self.gpus and (self.serving or self.remote):
            raise InputError("device is gpu, but no worker has one")

    async def start(self) -> None:
        for workers in dict.fromkeys((self._local, self._main)):
            await workers.start(self.admission.resize)

    async def close(self) -> None:
        for workers in dict.fromkeys((self._local, self._main)):
            await workers.close()

    def workers_for(self, ticket: Ticket) -> Workers:
        """Once `admission` has given the ticket its turn."""
        return self._local if ticket.in_extra_slot else self._main
