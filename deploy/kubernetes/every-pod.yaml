# A patch for all the Deployments.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: hopsolve
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
            - { name: dask, mountPath: /run/secrets/dask, readOnly: true }
      volumes:
        - name: tmp
          emptyDir: { sizeLimit: 1Gi }
        - name: dask
          secret: { secretName: hopsolve-dask, defaultMode: 288 } # 0440
