"""Starts and stops the server."""

import asyncio
import ctypes
import logging
import signal
from contextlib import AsyncExitStack

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from hopsolve.service import metrics
from hopsolve.service.handlers import Handlers
from hopsolve.service.intake import Intake
from hopsolve.service.jobs import Jobs
from hopsolve.service.ledger import Ledger
from hopsolve.service.security import Gate
from hopsolve.service.servicer import Servicer
from hopsolve.service.settings import Settings
from hopsolve.service.store import Store
from hopsolve.workers.pool import Pool
from hopsolve_api import wire
from hopsolve_api.errors import InputError

DRAIN_SECONDS = 15
LIVENESS = "liveness"  # a health check that passes while the workers warm up

_SERVING, _NOT_SERVING = health_pb2.HealthCheckResponse.SERVING, health_pb2.HealthCheckResponse.NOT_SERVING
_OPTIONS = [
    ("grpc.so_reuseport", 0),  # or a second server would silently take half of the calls
    ("grpc.keepalive_time_ms", 60_000),  # a caller that has vanished must not keep its solve running
    ("grpc.http2.min_ping_interval_without_data_ms", 10_000),
]

log = logging.getLogger("hopsolve")


def _split(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    if not host or not port.isdecimal() or int(port) > 65535:
        raise InputError(f"address is {address!r}; expected HOST:PORT")
    return host, int(port)


def _listening(
    address: str, credentials: grpc.ServerCredentials | None, message_bytes: int
) -> tuple[grpc.aio.Server, str]:
    """Return a server and its address in effect, which differs for port 0."""
    host, _ = _split(address)
    server = grpc.aio.server(options=[*_OPTIONS, ("grpc.max_receive_message_length", message_bytes)])
    try:
        port = server.add_secure_port(address, credentials) if credentials else server.add_insecure_port(address)
    except RuntimeError:
        raise InputError(f"cannot listen on {address}; is it in use?") from None
    return server, f"{host}:{port}"


def _keep_freed_memory() -> None:
    """gRPC copies a request several times, and fresh pages for each copy would double the time that takes."""
    trim_threshold, mmap_threshold = -1, -3  # glibc's numbers for these settings
    for setting, size in ((trim_threshold, 256 << 20), (mmap_threshold, 32 << 20)):
        ctypes.CDLL(None).mallopt(setting, size)


async def serve(settings: Settings) -> None:
    """Serve until SIGINT or SIGTERM, then drain."""
    limits, gate, checks = settings.limits, Gate(settings.security), health.aio.HealthServicer()
    _keep_freed_memory()
    _split(settings.address)
    gate.require_safe(settings.address)
    pool = Pool(
        settings.workers, settings.cluster, serving=True, memory=limits.memory_bytes, most_waiting=limits.queued_calls
    )
    server, address = _listening(settings.address, gate.credentials, limits.message_bytes)
    for name, status in ((LIVENESS, _SERVING), ("", _NOT_SERVING), (wire.SERVICE, _NOT_SERVING)):
        await checks.set(name, status)
    async with AsyncExitStack() as cleanup:
        ledger, intake = Ledger(Store(settings.data_dir)), Intake(pool, limits)
        cleanup.push_async_callback(ledger.close)
        cleanup.push_async_callback(pool.close)
        jobs = Jobs(ledger, pool, intake, limits)
        servicer = Servicer(pool, intake, jobs, limits)
        Handlers(servicer, gate, intake).add_to(server)
        health_pb2_grpc.add_HealthServicer_to_server(checks, server)
        reflection.enable_server_reflection((wire.SERVICE, health.SERVICE_NAME, reflection.SERVICE_NAME), server)
        metrics.follow(pool)
        await _serve_monitors(settings, checks, cleanup)
        await server.start()
        cleanup.push_async_callback(_drain, server, checks, servicer, jobs)
        running = asyncio.create_task(_run(pool, jobs, checks, address))
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, running.cancel)
        try:
            await running
        except asyncio.CancelledError:
            log.info("Stopping")


async def _serve_monitors(settings: Settings, checks: health.aio.HealthServicer, cleanup: AsyncExitStack) -> None:
    """Kubernetes probes and Prometheus get ports without TLS, which carry no problem, answer or name."""
    if settings.metrics_address:
        host, port = _split(settings.metrics_address)
        log.info("Metrics on %s:%s", host, metrics.serve(host, port))
    if settings.health_address:
        probes, address = _listening(settings.health_address, None, 1024)
        health_pb2_grpc.add_HealthServicer_to_server(checks, probes)
        await probes.start()
        cleanup.push_async_callback(probes.stop, 0)
        log.info("Health checks on %s", address)


async def _run(pool: Pool, jobs: Jobs, checks: health.aio.HealthServicer, address: str) -> None:
    await pool.start()
    jobs.start()
    for name in ("", wire.SERVICE):
        await checks.set(name, _SERVING)
    log.info("Serving on %s", address)
    await asyncio.Future()


async def _drain(server: grpc.aio.Server, checks: health.aio.HealthServicer, servicer: Servicer, jobs: Jobs) -> None:
    """New calls are refused. Running ones that cannot finish in time are answered with their best so far."""

    def cut_short() -> None:
        for solve in servicer.solves:
            solve.cancel()

    for name in ("", wire.SERVICE):
        await checks.set(name, _NOT_SERVING)
    asyncio.get_running_loop().call_later(DRAIN_SECONDS, cut_short)
    await asyncio.gather(server.stop(DRAIN_SECONDS + 3), jobs.drain(DRAIN_SECONDS))
