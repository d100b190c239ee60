apiVersion: apps/v1
kind: Deployment
metadata:
  name: hopsolve-scheduler
spec:
  replicas: 1
  strategy: { type: Recreate } # two schedulers would split the workers
  selector:
    matchLabels: { app.kubernetes.io/component: scheduler }
  template:
    metadata:
      labels: { app.kubernetes.io/component: scheduler }
    spec:
      containers:
        - name: hopsolve
          image: hopsolve:cpu
          args: [dask, scheduler, --port=8786, --no-dashboard, "--dashboard-address=127.0.0.1:0"]
          ports:
            - { name: dask, containerPort: 8786 }
          startupProbe:
            tcpSocket: { port: dask }
            periodSeconds: 2
            failureThreshold: 60
          resources:
            limits: { cpu: "1", memory: 4Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: hopsolve-scheduler
spec:
  selector: { app.kubernetes.io/component: scheduler }
  ports:
    - { name: dask, port: 8786, targetPort: dask }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: hopsolve-worker
spec:
  selector:
    matchLabels: { app.kubernetes.io/component: worker }
  template:
    metadata:
      labels: { app.kubernetes.io/component: worker }
    spec:
      containers:
        - name: hopsolve
          image: hopsolve:cpu
          args:
            - dask
            - worker
            - tls://hopsolve-scheduler:8786
            - --nthreads=1
            - --no-nanny
            - --no-dashboard
            - --dashboard-address=127.0.0.1:0
          resources:
            limits: { cpu: "4", memory: 4Gi } # Hopsolve takes the limit as its cores
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: hopsolve-gpu-worker
spec:
  selector:
    matchLabels: { app.kubernetes.io/component: gpu-worker }
  template:
    metadata:
      labels: { app.kubernetes.io/component: gpu-worker }
    spec:
      tolerations:
        - { key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }
      containers:
        - name: hopsolve
          image: hopsolve:cuda
          args:
            - dask
            - worker
            - tls://hopsolve-scheduler:8786
            - --nthreads=1
            - --no-nanny
            - --no-dashboard
            - --dashboard-address=127.0.0.1:0
            - --resources=GPU=1
          resources:
            limits: { cpu: "4", memory: 4Gi, nvidia.com/gpu: 1 }
