apiVersion: v1
kind: Service
metadata:
  name: agentgateway
spec:
  selector:
    cortex.dev/component: gateway
  ports:
    - { name: mcp, port: 8080, targetPort: mcp }
    - { name: internal, port: 9090, targetPort: internal }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: agentgateway
spec:
  replicas: 2
  strategy:
    rollingUpdate:
      maxUnavailable: 0
  selector:
    matchLabels:
      cortex.dev/component: gateway
  template:
    metadata:
      labels:
        app.kubernetes.io/name: agentgateway
        cortex.dev/component: gateway
      annotations:
        kubectl.kubernetes.io/default-container: gateway
    spec:
      serviceAccountName: agentgateway
      enableServiceLinks: false
      # As PID 1, Node would ignore a SIGTERM that comes before its handler is set.
      shareProcessNamespace: true
      # The pause before SIGTERM, and then a call of the default timeout. It exits as soon as its calls have ended.
      terminationGracePeriodSeconds: 315
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      initContainers:
        # A native sidecar, so that it outlasts the gateway's drain. It listens on loopback, where no probe reaches.
        - name: mcp-guardrails
          restartPolicy: Always
          image: cortex:0.2.0
          args: [guardrails]
          envFrom:
            - configMapRef: { name: cortex-telemetry, optional: true }
            - secretRef: { name: cortex-telemetry, optional: true }
          env:
            # Left alone, V8's young space grows to over 100 MiB under steady calls, and makes them no faster.
            - { name: NODE_OPTIONS, value: --max-semi-space-size=8 }
          resources:
            requests: { cpu: 50m, memory: 208Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
      containers:
        - name: gateway
          image: cortex:0.2.0
          args: [gateway, --host, '::']
          envFrom:
            - configMapRef: { name: cortex-telemetry, optional: true }
            - secretRef: { name: cortex-telemetry, optional: true }
          env:
            - { name: NODE_OPTIONS, value: --max-semi-space-size=8 }
            - name: POD_IP
              valueFrom:
                fieldRef:
                  fieldPath: status.podIP
          ports:
            - { name: mcp, containerPort: 8080 }
            - { name: internal, containerPort: 9090 }
          readinessProbe:
            httpGet: { path: /readyz, port: internal }
            periodSeconds: 2
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { path: /healthz, port: internal }
            periodSeconds: 20
            timeoutSeconds: 10
          lifecycle:
            # Traefik and kube-proxy go on sending to a pod for a moment after it starts to terminate.
            preStop:
              sleep: { seconds: 5 }
          resources:
            # The requests cover steady load, and the limits the peaks under overload: see docs/performance.md.
            requests: { cpu: 100m, memory: 320Mi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
