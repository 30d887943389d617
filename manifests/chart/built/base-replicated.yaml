# Written by `make generate`, from the kustomize manifests and scripts/chart.
- apiVersion: v1
  kind: ServiceAccount
  metadata:
    labels:
      app.kubernetes.io/part-of: cortex
    name: agentgateway
    namespace: cortex
- apiVersion: v1
  kind: ServiceAccount
  metadata:
    labels:
      app.kubernetes.io/part-of: cortex
    name: cortex-egress
    namespace: cortex
- apiVersion: v1
  kind: ServiceAccount
  metadata:
    labels:
      app.kubernetes.io/part-of: cortex
    name: cortex-operator
    namespace: cortex
- apiVersion: rbac.authorization.k8s.io/v1
  kind: Role
  metadata:
    labels:
      app.kubernetes.io/part-of: cortex
    name: agentgateway
    namespace: cortex
  rules:
    - apiGroups:
        - ""
      resourceNames:
        - cortex-routes
        - cortex-store-key
      resources:
        - secrets
      verbs:
        - list
        - watch
    - apiGroups:
        - ""
      resources:
        - configmaps
      verbs:
        - list
        - watch
    - apiGroups:
        - discovery.k8s.io
      resources:
        - endpointslices
      verbs:
        - list
        - watch
    - apiGroups:
        - cortex.dev
      resources:
        - sealedrecords
      verbs:
        - get
        - list
        - watch
        - create
        - update
        - delete
- apiVersion: rbac.authorization.k8s.io/v1
  kind: Role
  metadata:
    labels:
      app.kubernetes.io/part-of: cortex
    name: cortex-egress
    namespace: cortex
  rules:
    - apiGroups:
        - ""
      resources:
        - configmaps
      verbs:
        - list
        - watch
- apiVersion: rbac.authorization.k8s.io/v1
  kind: Role
  metadata:
    labels:
      app.kubernetes.io/part-of: cortex
    name: cortex-operator
    namespace: cortex
  rules:
    - apiGroups:
        - cortex.dev
      resources:
        - mcpservers
        - agentworkspaces
      verbs:
        - list
        - watch
    - apiGroups:
        - cortex.dev
      resources:
        - mcpservers/status
        - agentworkspaces/status
      verbs:
        - patch
    - apiGroups:
        - ""
      resources:
        - services
        - secrets
        - configmaps
      verbs:
        - list
        - watch
        - create
        - patch
        - delete
    - apiGroups:
        - ""
      resources:
        - persistentvolumeclaims
      verbs:
        - list
        - watch
        - create
        - patch
    - apiGroups:
        - apps
      resources:
        - deployments
      verbs:
        - list
        - watch
        - create
        - patch
        - delete
    - apiGroups:
        - networking.k8s.io
      resources:
        - networkpolicies
        - ingresses
      verbs:
        - list
        - watch
        - create
        - patch
        - delete
    - apiGroups:
        - gateway.networking.k8s.io
      resources:
        - httproutes
      verbs:
        - list
        - watch
        - create
        - patch
        - delete
    - apiGroups:
        - traefik.io
      resources:
        - ingressroutes
        - middlewares
      verbs:
        - list
        - watch
        - create
        - patch
        - delete
    - apiGroups:
        - ""
      resources:
        - pods
      verbs:
        - get
        - list
        - watch
    - apiGroups:
        - apps
      resources:
        - replicasets
      verbs:
        - list
        - watch
    - apiGroups:
        - discovery.k8s.io
      resources:
        - endpointslices
      verbs:
        - list
        - watch
    - apiGroups:
        - ""
      resources:
        - events
      verbs:
        - create
    - apiGroups:
        - coordination.k8s.io
      resources:
        - leases
      verbs:
        - create
    - apiGroups:
        - coordination.k8s.io
      resourceNames:
        - cortex-operator
      resources:
        - leases
      verbs:
        - get
        - update
- apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata:
    labels:
      app.kubernetes.io/part-of: cortex
    name: agentgateway
    namespace: cortex
  roleRef:
    apiGroup: rbac.authorization.k8s.io
    kind: Role
    name: agentgateway
  subjects:
    - kind: ServiceAccount
      name: agentgateway
      namespace: cortex
- apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata:
    labels:
      app.kubernetes.io/part-of: cortex
    name: cortex-egress
    namespace: cortex
  roleRef:
    apiGroup: rbac.authorization.k8s.io
    kind: Role
    name: cortex-egress
  subjects:
    - kind: ServiceAccount
      name: cortex-egress
      namespace: cortex
- apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata:
    labels:
      app.kubernetes.io/part-of: cortex
    name: cortex-operator
    namespace: cortex
  roleRef:
    apiGroup: rbac.authorization.k8s.io
    kind: Role
    name: cortex-operator
  subjects:
    - kind: ServiceAccount
      name: cortex-operator
      namespace: cortex
- apiVersion: v1
  data:
    host: cortex.localhost
  kind: ConfigMap
  metadata:
    labels:
      app.kubernetes.io/part-of: cortex
    name: cortex-settings
    namespace: cortex
- apiVersion: v1
  kind: Service
  metadata:
    labels:
      app.kubernetes.io/part-of: cortex
    name: agentgateway
    namespace: cortex
  spec:
    ports:
      - name: mcp
        port: 8080
        targetPort: mcp
      - name: internal
        port: 9090
        targetPort: internal
    selector:
      cortex.dev/component: gateway
- apiVersion: v1
  kind: Service
  metadata:
    labels:
      app.kubernetes.io/part-of: cortex
    name: cortex-egress
    namespace: cortex
  spec:
    ports:
      - name: proxy
        port: 3128
        targetPort: proxy
    selector:
      cortex.dev/component: egress
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    labels:
      app.kubernetes.io/part-of: cortex
    name: agentgateway
    namespace: cortex
  spec:
    selector:
      matchLabels:
        cortex.dev/component: gateway
    strategy:
      rollingUpdate:
        maxUnavailable: 0
    template:
      metadata:
        annotations:
          kubectl.kubernetes.io/default-container: gateway
        labels:
          app.kubernetes.io/name: agentgateway
          cortex.dev/component: gateway
      spec:
        containers:
          - args:
              - gateway
              - --host
              - "::"
            env:
              - name: NODE_OPTIONS
                value: --max-semi-space-size=8
              - name: POD_IP
                valueFrom:
                  fieldRef:
                    fieldPath: status.podIP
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
                  seconds: 5
            livenessProbe:
              httpGet:
                path: /healthz
                port: internal
              periodSeconds: 20
              timeoutSeconds: 10
            name: gateway
            ports:
              - containerPort: 8080
                name: mcp
              - containerPort: 9090
                name: internal
            readinessProbe:
              httpGet:
                path: /readyz
                port: internal
              periodSeconds: 2
              timeoutSeconds: 5
            resources:
              limits:
                memory: 2Gi
              requests:
                cpu: 100m
                memory: 320Mi
            securityContext:
              allowPrivilegeEscalation: false
              capabilities:
                drop:
                  - ALL
              readOnlyRootFilesystem: true
        enableServiceLinks: false
        initContainers:
          - args:
              - guardrails
            env:
              - name: NODE_OPTIONS
                value: --max-semi-space-size=8
            envFrom:
              - configMapRef:
                  name: cortex-telemetry
                  optional: true
              - secretRef:
                  name: cortex-telemetry
                  optional: true
            image: cortex:0.2.0
            name: mcp-guardrails
            resources:
              limits:
                memory: 1Gi
              requests:
                cpu: 50m
                memory: 208Mi
            restartPolicy: Always
            securityContext:
              allowPrivilegeEscalation: false
              capabilities:
                drop:
                  - ALL
              readOnlyRootFilesystem: true
        securityContext:
          runAsNonRoot: true
          seccompProfile:
            type: RuntimeDefault
        serviceAccountName: agentgateway
        shareProcessNamespace: true
        terminationGracePeriodSeconds: 315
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
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    labels:
      app.kubernetes.io/part-of: cortex
    name: cortex-operator
    namespace: cortex
  spec:
    replicas: 2
    selector:
      matchLabels:
        cortex.dev/component: operator
    template:
      metadata:
        labels:
          app.kubernetes.io/name: cortex-operator
          cortex.dev/component: operator
      spec:
        containers:
          - args:
              - operator
              - --host
              - "::"
            env:
              - name: POD_NAME
                valueFrom:
                  fieldRef:
                    fieldPath: metadata.name
            envFrom:
              - configMapRef:
                  name: cortex-telemetry
                  optional: true
              - secretRef:
                  name: cortex-telemetry
                  optional: true
            image: cortex:0.2.0
            livenessProbe:
              httpGet:
                path: /healthz
                port: metrics
              periodSeconds: 20
              timeoutSeconds: 10
            name: operator
            ports:
              - containerPort: 9090
                name: metrics
            readinessProbe:
              httpGet:
                path: /readyz
                port: metrics
              periodSeconds: 2
              timeoutSeconds: 5
            resources:
              limits:
                memory: 768Mi
              requests:
                cpu: 50m
                memory: 160Mi
            securityContext:
              allowPrivilegeEscalation: false
              capabilities:
                drop:
                  - ALL
              readOnlyRootFilesystem: true
        enableServiceLinks: false
        securityContext:
          runAsNonRoot: true
          seccompProfile:
            type: RuntimeDefault
        serviceAccountName: cortex-operator
        shareProcessNamespace: true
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
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata:
    name: agentgateway
    namespace: cortex
  spec:
    maxUnavailable: 1
    selector:
      matchLabels:
        app.kubernetes.io/name: agentgateway
    unhealthyPodEvictionPolicy: AlwaysAllow
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata:
    name: cortex-operator
    namespace: cortex
  spec:
    maxUnavailable: 1
    selector:
      matchLabels:
        app.kubernetes.io/name: cortex-operator
    unhealthyPodEvictionPolicy: AlwaysAllow
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  metadata:
    name: agentgateway
    namespace: cortex
  spec:
    maxReplicas: 10
    metrics:
      - containerResource:
          container: gateway
          name: cpu
          target:
            averageValue: 600m
            type: AverageValue
        type: ContainerResource
    minReplicas: 2
    scaleTargetRef:
      apiVersion: apps/v1
      kind: Deployment
      name: agentgateway
- apiVersion: networking.k8s.io/v1
  kind: NetworkPolicy
  metadata:
    labels:
      app.kubernetes.io/part-of: cortex
    name: cortex-deny-all
    namespace: cortex
  spec:
    podSelector: {}
    policyTypes:
      - Ingress
      - Egress
- apiVersion: networking.k8s.io/v1
  kind: NetworkPolicy
  metadata:
    labels:
      app.kubernetes.io/part-of: cortex
    name: cortex-operator-api
    namespace: cortex
  spec:
    egress:
      - ports:
          - port: 443
          - port: 6443
          - port: 8443
    podSelector:
      matchLabels:
        cortex.dev/component: operator
    policyTypes:
      - Egress
