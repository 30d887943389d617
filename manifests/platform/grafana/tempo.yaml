apiVersion: v1
kind: Service
metadata:
  name: tempo
  namespace: platform
spec:
  selector: { app.kubernetes.io/name: tempo }
  ports:
    - { name: http, port: 3200 }
    - { name: otlp-http, port: 4318 }
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: tempo
  namespace: platform
spec:
  serviceName: tempo
  selector:
    matchLabels: { app.kubernetes.io/name: tempo }
  template:
    metadata:
      labels: { app.kubernetes.io/name: tempo }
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
        - name: tempo
          image: grafana/tempo:3.0.3
          args: [-config.file=/etc/tempo/tempo.yaml]
          readinessProbe:
            httpGet: { path: /ready, port: 3200 }
          resources:
            requests: { cpu: 25m, memory: 192Mi }
            limits: { memory: 1Gi }
          volumeMounts:
            - { name: data, mountPath: /var/tempo }
            - { name: config, mountPath: /etc/tempo }
            - { name: tmp, mountPath: /tmp }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
      volumes:
        - { name: config, configMap: { name: tempo } }
        - { name: tmp, emptyDir: {} }
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 10Gi }
