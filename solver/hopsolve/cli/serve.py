"""The command that runs the server."""

import asyncio
from pathlib import Path
from typing import Annotated

from platformdirs import user_data_path
from typer import Option

from hopsolve import machine
from hopsolve.cli.flags import ClusterAddress, Insecure
from hopsolve_api import InputError
from hopsolve_api.addresses import DEFAULT_ADDRESS
from hopsolve_api.jobs import Limits
from hopsolve_api.options import MAX_TIME_LIMIT

_MIB = 1 << 20
_MOST_DEFAULT_WORKERS = 16  # each takes about 400 MiB


def serve(
    address: Annotated[str, Option(help="Where to listen, as HOST:PORT. Port 0 picks a free one.")] = DEFAULT_ADDRESS,
    data_dir: Annotated[
        Path | None, Option(metavar="DIR", help="Where jobs are kept. Default: the user's data folder.")
    ] = None,
    workers: Annotated[int | None, Option(min=1, help="Long solves at once. Default: one per core, up to 16.")] = None,
    cluster: ClusterAddress = None,
    tls_cert: Annotated[Path | None, Option(metavar="FILE", help="The server's certificate chain, as PEM.")] = None,
    tls_key: Annotated[Path | None, Option(metavar="FILE", help="Its private key.")] = None,
    tls_client_ca: Annotated[
        Path | None, Option(metavar="FILE", help="Require client certificates signed by these.")
    ] = None,
    tokens: Annotated[
        Path | None, Option(metavar="FILE", help="Require a bearer token. Each line is NAME TOKEN.")
    ] = None,
    insecure: Insecure = False,
    max_message_mib: Annotated[int, Option(min=1, max=900, help="Of one request.")] = 512,
    max_size: Annotated[int, Option(min=1, help="Cities, nodes, rows, or a shop's choices and rules.")] = 1_000_000,
    max_time_limit: Annotated[float, Option(min=0.1, max=MAX_TIME_LIMIT, help="In seconds.")] = 86_400,
    max_memory_mib: Annotated[
        int | None, Option(min=1, help="Of the running solves. Default: half of the memory.")
    ] = None,
    max_queued_calls: Annotated[int, Option(min=0, help="Long calls that may wait, and as many short ones.")] = 256,
    max_queued_mib: Annotated[int, Option(min=1, help="Of the waiting calls' requests together.")] = 1024,
    max_queued_jobs: Annotated[int, Option(min=0, help="Jobs that have not ended.")] = 10_000,
    retention_days: Annotated[float, Option(min=1e-6, help="How long an ended job is kept.")] = 7,
    health_address: Annotated[
        str | None, Option(metavar="HOST:PORT", help="Also answer health checks here, without TLS.")
    ] = None,
    metrics_address: Annotated[str | None, Option(metavar="HOST:PORT", help="Serve Prometheus metrics here.")] = None,
    log_format: Annotated[str, Option(help="text or json.")] = "text",
) -> None:
    """Run the gRPC server."""
    # Imported here, so that the other commands start sooner.
    from hopsolve import logs
    from hopsolve.service import server
    from hopsolve.service.settings import Security, Settings
    from hopsolve.workers.pool import Cluster

    if log_format not in logs.FORMATS:
        raise InputError(f"--log-format is {log_format!r}; expected one of {', '.join(logs.FORMATS)}")
    logs.configure(log_format)
    limits = Limits(
        message_bytes=max_message_mib * _MIB,
        problem_size=max_size,
        time_limit=max_time_limit,
        memory_bytes=machine.memory_bytes() // 2 if max_memory_mib is None else max_memory_mib * _MIB,
        queued_calls=max_queued_calls,
        queued_bytes=max_queued_mib * _MIB,
        queued_jobs=max_queued_jobs,
        retention_days=retention_days,
    )
    settings = Settings(
        address=address,
        data_dir=data_dir or user_data_path("hopsolve"),
        workers=min(machine.available_cores(), _MOST_DEFAULT_WORKERS) if workers is None else workers,
        limits=limits,
        security=Security(tls_cert, tls_key, tls_client_ca, tokens, insecure),
        cluster=Cluster(cluster, insecure) if cluster else None,
        health_address=health_address,
        metrics_address=metrics_address,
    )
    asyncio.run(server.serve(settings))
