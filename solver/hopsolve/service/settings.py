"""What an operator chooses."""

from dataclasses import dataclass
from pathlib import Path

from hopsolve.workers.pool import Cluster
from hopsolve_api.jobs import Limits


@dataclass(frozen=True)
class Security:
    cert_file: Path | None = None
    key_file: Path | None = None
    client_ca_file: Path | None = None
    tokens_file: Path | None = None
    insecure: bool = False


@dataclass(frozen=True)
class Settings:
    address: str
    data_dir: Path
    workers: int
    limits: Limits
    security: Security
    cluster: Cluster | None = None
    health_address: str | None = None
    metrics_address: str | None = None
