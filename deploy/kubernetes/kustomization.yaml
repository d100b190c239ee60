apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: hopsolve
resources: [server.yaml, dask.yaml, network.yaml]
patches:
  - path: every-pod.yaml
    target: { kind: Deployment }
labels:
  - pairs: { app.kubernetes.io/name: hopsolve }
    includeSelectors: true
images:
  - name: hopsolve
    newName: registry.example/hopsolve # yours
replicas:
  - { name: hopsolve-worker, count: 2 }
  - { name: hopsolve-gpu-worker, count: 0 }
