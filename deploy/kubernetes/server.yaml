apiVersion: apps/v1
kind: Deployment
metadata:
  name: hopsolve-server
spec:
  replicas: 1 # the job store admits one server,
  strategy: { type: Recreate } # even during an update
  selector:
    matchLabels: { app.kubernetes.io/component: server }
  template:
    metadata:
      labels: { app.kubernetes.io/component: server }
    spec:
      terminationGracePeriodSeconds: 30 # the drain takes up to 18
      containers:
        - name: hopsolve
          image: hopsolve:cpu
          args:
            - hopsolve
            - serve
            - --address=0.0.0.0:50051
            - --health-address=0.0.0.0:50052
            - --metrics-address=0.0.0.0:9090
            - --data-dir=/var/lib/hopsolve
            - --log-format=json
            - --tls-cert=/run/secrets/api/tls.crt
            - --tls-key=/run/secrets/api/tls.key
            - --tokens=/run/secrets/api/tokens
            - --cluster=tls://hopsolve-scheduler:8786
          ports:
            - { name: grpc, containerPort: 50051 }
            - { name: health, containerPort: 50052 }
            - { name: metrics, containerPort: 9090 }
          startupProbe:
            grpc: &liveness { port: 50052, service: liveness }
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            grpc: *liveness
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            grpc: { port: 50052 }
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            limits: { cpu: "2", memory: 4Gi }
          volumeMounts:
            - { name: jobs, mountPath: /var/lib/hopsolve }
            - { name: api, mountPath: /run/secrets/api, readOnly: true }
      volumes:
        - name: jobs
          persistentVolumeClaim: { claimName: hopsolve-jobs }
        - name: api
          secret: { secretName: hopsolve-api, defaultMode: 288 } # 0440
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: hopsolve-jobs
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: { storage: 20Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: hopsolve
spec:
  selector: { app.kubernetes.io/component: server }
  ports:
    - { name: grpc, port: 50051, targetPort: grpc }
    - { name: metrics, port: 9090, targetPort: metrics }
