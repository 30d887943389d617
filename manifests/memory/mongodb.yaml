apiVersion: v1
kind: Service
metadata:
  name: memory-mongodb
spec:
  clusterIP: None
  # Members have to find each other before any is ready.
  publishNotReadyAddresses: true
  selector:
    cortex.dev/component: memory-mongodb
  ports:
    - { name: mongodb, port: 27017 }
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: memory-mongodb
spec:
  serviceName: memory-mongodb
  replicas: 1
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      cortex.dev/component: memory-mongodb
  template:
    metadata:
      labels:
        app.kubernetes.io/name: memory-mongodb
        cortex.dev/component: memory-mongodb
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: mongodb
          image: mongo:7.0.34
          # mongod refuses a key file that its group can read, as a mounted Secret is under fsGroup.
          command: [sh, -ec, 'umask 077; echo "$KEY" >/tmp/key; unset KEY; exec mongod "$@"', mongod]
          args:
            - --replSet=rs0
            - --keyFile=/tmp/key
            - --bind_ip_all
            - --ipv6
            - --dbpath=/data/db
            - --oplogSize=1024
            - --wiredTigerCacheSizeGB=1
            # Each write touches pages all over the index of terms. By default only 5% of the cache may be changed
            # pages, so the same ones would be written out again and again.
            - --wiredTigerEngineConfigString=eviction_dirty_target=60,eviction_dirty_trigger=80,eviction_updates_target=40,eviction_updates_trigger=60
            # Nothing reads the past, and five minutes of replaced index keys would fill the cache.
            - --setParameter=minSnapshotHistoryWindowInSeconds=5
            - --quiet
            - --setParameter=shutdownTimeoutMillisForSignaledShutdown=3000
          env:
            # The init container of memory-api makes this Secret.
            - name: KEY
              valueFrom:
                secretKeyRef: { name: memory-mongodb, key: key }
          ports:
            - { name: mongodb, containerPort: 27017 }
          readinessProbe:
            tcpSocket: { port: mongodb }
            periodSeconds: 5
          resources:
            requests: { cpu: 100m, memory: 512Mi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - { name: data, mountPath: /data/db }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: tmp
          emptyDir: { medium: Memory }
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 10Gi }
