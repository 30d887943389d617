# Written by `make generate`, from the kustomize manifests and scripts/chart.
- apiVersion: v1
  kind: ServiceAccount
  metadata:
    labels:
      app.kubernetes.io/part-of: cortex
    name: memory-api
    namespace: cortex
- apiVersion: rbac.authorization.k8s.io/v1
  kind: Role
  metadata:
    labels:
      app.kubernetes.io/part-of: cortex
    name: memory-api
    namespace: cortex
  rules:
    - apiGroups:
        - ""
      resourceNames:
        - memory-mongodb
      resources:
        - secrets
      verbs:
        - get
    - apiGroups:
        - ""
      resources:
        - secrets
      verbs:
        - create
- apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata:
    labels:
      app.kubernetes.io/part-of: cortex
    name: memory-api
    namespace: cortex
  roleRef:
    apiGroup: rbac.authorization.k8s.io
    kind: Role
    name: memory-api
  subjects:
    - kind: ServiceAccount
      name: memory-api
      namespace: cortex
- apiVersion: v1
  kind: Service
  metadata:
    labels:
      app.kubernetes.io/part-of: cortex
    name: memory-api
    namespace: cortex
  spec:
    ports:
      - name: http
        port: 3006
        targetPort: http
    selector:
      cortex.dev/component: memory-api
- apiVersion: v1
  kind: Service
  metadata:
    labels:
      app.kubernetes.io/part-of: cortex
    name: memory-mongodb
    namespace: cortex
  spec:
    clusterIP: None
    ports:
      - name: mongodb
        port: 27017
    publishNotReadyAddresses: true
    selector:
      cortex.dev/component: memory-mongodb
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    labels:
      app.kubernetes.io/part-of: cortex
    name: memory-api
    namespace: cortex
  spec:
    replicas: 2
    selector:
      matchLabels:
        cortex.dev/component: memory-api
    strategy:
      rollingUpdate:
        maxUnavailable: 0
    template:
      metadata:
        annotations:
          kubectl.kubernetes.io/default-container: api
        labels:
          app.kubernetes.io/name: memory-api
          cortex.dev/component: memory-api
      spec:
        automountServiceAccountToken: false
        containers:
          - args:
              - memory
              - api
              - --host
              - "::"
            env:
              - name: CORTEX_MEMORY_CREDENTIAL
                valueFrom:
                  secretKeyRef:
                    key: credential
                    name: cortex-memory
              - name: PASSWORD
                valueFrom:
                  secretKeyRef:
                    key: password
                    name: memory-mongodb
              - name: CORTEX_MONGODB_URI
                value: mongodb://memory:$(PASSWORD)@memory-mongodb/cortex_memory?replicaSet=rs0
            envFrom:
              - configMapRef:
                  name: cortex-telemetry
                  optional: true
              - secretRef:
                  name: cortex-telemetry
                  optional: true
            image: cortex:0.2.0
            lifecycle:
              preStop:
                sleep:
                  seconds: 3
            livenessProbe:
              httpGet:
                path: /healthz
                port: http
              periodSeconds: 20
              timeoutSeconds: 10
            name: api
            ports:
              - containerPort: 3006
                name: http
            readinessProbe:
              httpGet:
                path: /readyz
                port: http
              periodSeconds: 2
              timeoutSeconds: 5
            resources:
              limits:
                memory: 768Mi
              requests:
                cpu: 50m
                memory: 256Mi
            securityContext:
              allowPrivilegeEscalation: false
              capabilities:
                drop:
                  - ALL
              readOnlyRootFilesystem: true
            volumeMounts:
              - mountPath: /tmp
                name: tmp
        enableServiceLinks: false
        initContainers:
          - args:
              - memory
              - setup
              - --members
              - "3"
            image: cortex:0.2.0
            name: setup
            resources:
              limits:
                memory: 512Mi
              requests:
                cpu: 50m
                memory: 96Mi
            securityContext:
              allowPrivilegeEscalation: false
              capabilities:
                drop:
                  - ALL
              readOnlyRootFilesystem: true
            volumeMounts:
              - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
                name: token
                readOnly: true
        securityContext:
          runAsNonRoot: true
          seccompProfile:
            type: RuntimeDefault
        serviceAccountName: memory-api
        topologySpreadConstraints:
          - labelSelector:
              matchExpressions:
                - key: app.kubernetes.io/name
                  operator: Exists
            matchLabelKeys:
              - pod-template-hash
            maxSkew: 1
            topologyKey: kubernetes.io/hostname
            whenUnsatisfiable: ScheduleAnyway
          - labelSelector:
              matchExpressions:
                - key: app.kubernetes.io/name
                  operator: Exists
            matchLabelKeys:
              - pod-template-hash
            maxSkew: 1
            topologyKey: topology.kubernetes.io/zone
            whenUnsatisfiable: ScheduleAnyway
        volumes:
          - emptyDir: {}
            name: tmp
          - name: token
            projected:
              sources:
                - serviceAccountToken:
                    path: token
                - configMap:
                    name: kube-root-ca.crt
                - downwardAPI:
                    items:
                      - fieldRef:
                          fieldPath: metadata.namespace
                        path: namespace
- apiVersion: apps/v1
  kind: StatefulSet
  metadata:
    labels:
      app.kubernetes.io/part-of: cortex
    name: memory-mongodb
    namespace: cortex
  spec:
    minReadySeconds: 15
    podManagementPolicy: Parallel
    replicas: 3
    selector:
      matchLabels:
        cortex.dev/component: memory-mongodb
    serviceName: memory-mongodb
    template:
      metadata:
        labels:
          app.kubernetes.io/name: memory-mongodb
          cortex.dev/component: memory-mongodb
      spec:
        automountServiceAccountToken: false
        containers:
          - args:
              - --replSet=rs0
              - --keyFile=/tmp/key
              - --bind_ip_all
              - --ipv6
              - --dbpath=/data/db
              - --oplogSize=1024
              - --wiredTigerCacheSizeGB=1
              - --wiredTigerEngineConfigString=eviction_dirty_target=60,eviction_dirty_trigger=80,eviction_updates_target=40,eviction_updates_trigger=60
              - --setParameter=minSnapshotHistoryWindowInSeconds=5
              - --quiet
              - --setParameter=shutdownTimeoutMillisForSignaledShutdown=3000
            command:
              - sh
              - -ec
              - umask 077; echo "$KEY" >/tmp/key; unset KEY; exec mongod "$@"
              - mongod
            env:
              - name: KEY
                valueFrom:
                  secretKeyRef:
                    key: key
                    name: memory-mongodb
            image: mongo:7.0.34
            name: mongodb
            ports:
              - containerPort: 27017
                name: mongodb
            readinessProbe:
              periodSeconds: 5
              tcpSocket:
                port: mongodb
            resources:
              limits:
                memory: 2Gi
              requests:
                cpu: 100m
                memory: 512Mi
            securityContext:
              allowPrivilegeEscalation: false
              capabilities:
                drop:
                  - ALL
              readOnlyRootFilesystem: true
            volumeMounts:
              - mountPath: /data/db
                name: data
              - mountPath: /tmp
                name: tmp
        enableServiceLinks: false
        securityContext:
          fsGroup: 999
          fsGroupChangePolicy: OnRootMismatch
          runAsGroup: 999
          runAsNonRoot: true
          runAsUser: 999
          seccompProfile:
            type: RuntimeDefault
        topologySpreadConstraints:
          - labelSelector:
              matchLabels:
                cortex.dev/component: memory-mongodb
            maxSkew: 1
            topologyKey: kubernetes.io/hostname
            whenUnsatisfiable: ScheduleAnyway
        volumes:
          - emptyDir:
              medium: Memory
            name: tmp
    volumeClaimTemplates:
      - apiVersion: v1
        kind: PersistentVolumeClaim
        metadata:
          name: data
        spec:
          accessModes:
            - ReadWriteOnce
          resources:
            requests:
              storage: 10Gi
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata:
    name: mcp-memory
    namespace: cortex
  spec:
    maxUnavailable: 1
    selector:
      matchLabels:
        app.kubernetes.io/name: mcp-memory
    unhealthyPodEvictionPolicy: AlwaysAllow
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata:
    name: memory-api
    namespace: cortex
  spec:
    maxUnavailable: 1
    selector:
      matchLabels:
        app.kubernetes.io/name: memory-api
    unhealthyPodEvictionPolicy: AlwaysAllow
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata:
    name: memory-mongodb
    namespace: cortex
  spec:
    maxUnavailable: 1
    selector:
      matchLabels:
        cortex.dev/component: memory-mongodb
- apiVersion: cortex.dev/v1alpha1
  kind: McpServer
  metadata:
    labels:
      app.kubernetes.io/part-of: cortex
    name: memory
    namespace: cortex
  spec:
    args:
      - memory
      - mcp
      - --host
      - "::"
      - --api-url
      - http://memory-api:3006
    egress:
      internet: false
      to:
        - ports:
            - port: 3006
          to:
            - podSelector:
                matchLabels:
                  cortex.dev/component: memory-api
    env:
      - name: CORTEX_MEMORY_CREDENTIAL
        valueFrom:
          secretKeyRef:
            key: credential
            name: cortex-memory
    envFrom:
      - configMapRef:
          name: cortex-telemetry
          optional: true
      - secretRef:
          name: cortex-telemetry
          optional: true
    forwardIdentity: true
    headers:
      - name: Authorization
        prefix: "Bearer "
        valueFrom:
          secretKeyRef:
            key: credential
            name: cortex-memory
    image: cortex:0.2.0
    podTemplate:
      spec:
        containers:
          - lifecycle:
              preStop:
                sleep:
                  seconds: 3
            name: server
            readinessProbe:
              httpGet:
                path: /readyz
                port: 3007
              periodSeconds: 2
              timeoutSeconds: 5
    port: 3007
    replicas: 2
    timeout: 1m
- apiVersion: networking.k8s.io/v1
  kind: NetworkPolicy
  metadata:
    labels:
      app.kubernetes.io/part-of: cortex
    name: memory-api
    namespace: cortex
  spec:
    egress:
      - ports:
          - port: 27017
        to:
          - podSelector:
              matchLabels:
                cortex.dev/component: memory-mongodb
      - ports:
          - port: 53
            protocol: UDP
          - port: 53
        to:
          - namespaceSelector:
              matchLabels:
                kubernetes.io/metadata.name: kube-system
            podSelector:
              matchLabels:
                k8s-app: kube-dns
      - ports:
          - port: 4317
          - port: 4318
        to:
          - namespaceSelector:
              matchLabels:
                kubernetes.io/metadata.name: platform
            podSelector:
              matchLabels:
                app.kubernetes.io/name: otel-collector
      - ports:
          - port: 443
          - port: 6443
          - port: 8443
    ingress:
      - from:
          - podSelector:
              matchLabels:
                cortex.dev/server: memory
          - namespaceSelector: {}
            podSelector:
              matchLabels:
                app.kubernetes.io/name: traefik
        ports:
          - port: 3006
    podSelector:
      matchLabels:
        cortex.dev/component: memory-api
    policyTypes:
      - Ingress
      - Egress
- apiVersion: networking.k8s.io/v1
  kind: NetworkPolicy
  metadata:
    labels:
      app.kubernetes.io/part-of: cortex
    name: memory-api-from-operator
    namespace: cortex
  spec:
    ingress:
      - from:
          - podSelector:
              matchLabels:
                cortex.dev/component: operator
        ports:
          - port: 3006
    podSelector:
      matchLabels:
        cortex.dev/component: memory-api
    policyTypes:
      - Ingress
- apiVersion: networking.k8s.io/v1
  kind: NetworkPolicy
  metadata:
    labels:
      app.kubernetes.io/part-of: cortex
    name: memory-mongodb
    namespace: cortex
  spec:
    egress:
      - ports:
          - port: 27017
        to:
          - podSelector:
              matchLabels:
                cortex.dev/component: memory-mongodb
      - ports:
          - port: 53
            protocol: UDP
          - port: 53
        to:
          - namespaceSelector:
              matchLabels:
                kubernetes.io/metadata.name: kube-system
            podSelector:
              matchLabels:
                k8s-app: kube-dns
    ingress:
      - from:
          - podSelector:
              matchExpressions:
                - key: cortex.dev/component
                  operator: In
                  values:
                    - memory-api
                    - memory-mongodb
        ports:
          - port: 27017
    podSelector:
      matchLabels:
        cortex.dev/component: memory-mongodb
    policyTypes:
      - Ingress
      - Egress
- apiVersion: networking.k8s.io/v1
  kind: NetworkPolicy
  metadata:
    labels:
      app.kubernetes.io/part-of: cortex
    name: operator-to-memory-api
    namespace: cortex
  spec:
    egress:
      - ports:
          - port: 3006
        to:
          - podSelector:
              matchLabels:
                cortex.dev/component: memory-api
    podSelector:
      matchLabels:
        cortex.dev/component: operator
    policyTypes:
      - Egress
- apiVersion: traefik.io/v1alpha1
  kind: IngressRoute
  metadata:
    labels:
      app.kubernetes.io/part-of: cortex
    name: memory-web
    namespace: cortex
  spec:
    routes:
      - kind: Rule
        match: Host(`memory.cortex.localhost`)
        middlewares:
          - name: memory-auth
        services:
          - name: memory-api
            port: 3006
- apiVersion: traefik.io/v1alpha1
  kind: Middleware
  metadata:
    labels:
      app.kubernetes.io/part-of: cortex
    name: memory-auth
    namespace: cortex
  spec:
    forwardAuth:
      address: http://agentgateway.cortex.svc:8080/_auth/server/memory
      authResponseHeaders:
        - Authorization
        - Cookie
        - X-Cortex-Workspace
