# deploy/make-secrets.sh deploy/secrets
# docker compose -f deploy/compose.yaml up --build
name: hopsolve

x-container: &container
  image: hopsolve:cpu
  pull_policy: never # the image is built here, and is in no registry
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  cpus: 2 # Hopsolve takes the limit as its cores
  mem_limit: 4g
  networks: [dask]
  secrets:
    - &dask-cert { source: dask-cert, target: /run/secrets/dask/tls.crt }
    - &dask-key { source: dask-key, target: /run/secrets/dask/tls.key }

x-build: &build
  context: ..
  dockerfile: deploy/Dockerfile

services:
  server:
    <<: *container
    build: *build
    command:
      - hopsolve
      - serve
      - --address=0.0.0.0:50051
      - --health-address=127.0.0.1:50052
      - --metrics-address=0.0.0.0:9090
      - --data-dir=/var/lib/hopsolve
      - --log-format=json
      - --tls-cert=/run/secrets/api/tls.crt
      - --tls-key=/run/secrets/api/tls.key
      - --tokens=/run/secrets/api/tokens
      - --cluster=tls://hopsolve-scheduler:8786
    depends_on: [hopsolve-scheduler, worker] # so that they outlast its drain
    stop_grace_period: 30s
    networks: [default, dask]
    ports: ["${HOPSOLVE_PUBLISH:-127.0.0.1:50051}:50051", "127.0.0.1:9090:9090"]
    volumes: ["jobs:/var/lib/hopsolve"]
    secrets:
      - *dask-cert
      - *dask-key
      - { source: api-cert, target: /run/secrets/api/tls.crt }
      - { source: api-key, target: /run/secrets/api/tls.key }
      - { source: tokens, target: /run/secrets/api/tokens }
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - |
          import grpc
          from grpc_health.v1 import health_pb2 as pb, health_pb2_grpc as rpc
          reply = rpc.HealthStub(grpc.insecure_channel("127.0.0.1:50052")).Check(pb.HealthCheckRequest(), timeout=3)
          raise SystemExit(reply.status != reply.SERVING)
      interval: 15s
      timeout: 10s
      start_period: 60s

  hopsolve-scheduler:
    <<: *container
    command: [dask, scheduler, --port=8786, --no-dashboard, "--dashboard-address=127.0.0.1:0"]
    cpus: 1

  worker:
    <<: *container
    command:
      - dask
      - worker
      - tls://hopsolve-scheduler:8786
      - --nthreads=1
      - --no-nanny
      - --no-dashboard
      - --dashboard-address=127.0.0.1:0

  gpu-worker:
    <<: *container
    profiles: [gpu]
    image: hopsolve:cuda
    build:
      <<: *build
      args: { EXTRAS: "cluster,cuda13" }
    command:
      - dask
      - worker
      - tls://hopsolve-scheduler:8786
      - --nthreads=1
      - --no-nanny
      - --no-dashboard
      - --dashboard-address=127.0.0.1:0
      - --resources=GPU=1
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }]

networks:
  dask:
    internal: true

volumes:
  jobs:

secrets:
  api-cert: { file: secrets/api/tls.crt }
  api-key: { file: secrets/api/tls.key }
  tokens: { file: secrets/api/tokens }
  dask-cert: { file: secrets/dask/tls.crt }
  dask-key: { file: secrets/dask/tls.key }
