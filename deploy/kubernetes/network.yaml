# Whoever can reach Dask can run code on it, so only Hopsolve's own pods may.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: hopsolve-members
spec:
  podSelector: &members
    matchLabels: { app.kubernetes.io/name: hopsolve }
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector: *members
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: hopsolve-callers
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/component: server }
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: grpc }]
    - ports: [{ port: metrics }]
      from:
        - namespaceSelector: {} # any pod, and nothing outside the cluster
