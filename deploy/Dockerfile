# From the repository's root:
#   docker build -f deploy/Dockerfile -t hopsolve:cpu .
#   docker build -f deploy/Dockerfile -t hopsolve:cuda --build-arg EXTRAS=cluster,cuda13 .
FROM python:3.11-slim-bookworm AS build

# CUDA's libraries come as wheels, and its driver from the host, so both images have the same base.
ARG EXTRAS=cluster
WORKDIR /src
COPY . .
RUN python -m venv /opt/venv \
    && /opt/venv/bin/pip install --no-cache-dir --constraint constraints.txt ".[$EXTRAS]"

FROM python:3.11-slim-bookworm

# Tini reaps the children of a worker that has crashed. It is not pinned, as Debian drops old versions.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends tini \
    && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 10001 --user-group --home-dir /tmp hopsolve \
    && install -d -o 10001 -g 10001 /var/lib/hopsolve
COPY --from=build /opt/venv /opt/venv
COPY deploy/dask.yaml /etc/dask/hopsolve.yaml

# Numba keys its cache by the CPU's name and its features. Either, if unset, is the building machine's.
ARG CPU=x86-64-v3
ENV NUMBA_CPU_NAME=$CPU NUMBA_CPU_FEATURES="" NUMBA_CACHE_DIR=/opt/kernels HOME=/tmp PATH=/opt/venv/bin:$PATH
# As root, whose kernels every user may load.
RUN hopsolve warmup
USER 10001:10001

WORKDIR /var/lib/hopsolve
EXPOSE 50051
ENTRYPOINT ["tini", "--"]
CMD ["hopsolve", "serve", "--address=0.0.0.0:50051", "--data-dir=/var/lib/hopsolve", "--log-format=json", \
    "--tls-cert=/run/secrets/api/tls.crt", "--tls-key=/run/secrets/api/tls.key", "--tokens=/run/secrets/api/tokens"]
