apiVersion: v1
kind: Service
metadata:
  name: loki
  namespace: platform
spec:
  selector: { app.kubernetes.io/name: loki }
  ports:
    - { name: http, port: 3100 }
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: loki
  namespace: platform
spec:
  serviceName: loki
  selector:
    matchLabels: { app.kubernetes.io/name: loki }
  template:
    metadata:
      labels: { app.kubernetes.io/name: loki }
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
        - name: loki
          image: grafana/loki:3.7.8
          args: [-config.file=/etc/loki/loki.yaml]
          readinessProbe:
            httpGet: { path: /ready, port: 3100 }
          resources:
            requests: { cpu: 25m, memory: 192Mi }
            limits: { memory: 1Gi }
          volumeMounts:
            - { name: data, mountPath: /loki }
            - { name: config, mountPath: /etc/loki }
            - { name: tmp, mountPath: /tmp }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
      volumes:
        - { name: config, configMap: { name: loki } }
        - { name: tmp, emptyDir: {} }
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 10Gi }
