# The members of the cluster share one certificate, and trust no other.
distributed:
  comm:
    require-encryption: true
    default-scheme: tls
    tls:
      ca-file: /run/secrets/dask/tls.crt
      scheduler: &member
        cert: /run/secrets/dask/tls.crt
        key: /run/secrets/dask/tls.key
      worker: *member
      client: *member
