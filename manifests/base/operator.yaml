apiVersion: apps/v1
kind: Deployment
metadata:
  name: cortex-operator
spec:
  selector:
    matchLabels:
      cortex.dev/component: operator
  template:
    metadata:
      labels:
        app.kubernetes.io/name: cortex-operator
        cortex.dev/component: operator
    spec:
      serviceAccountName: cortex-operator
      enableServiceLinks: false
      # As PID 1, Node would ignore a SIGTERM that comes before its handler is set.
      shareProcessNamespace: true
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        # Servers get their adapter or their hook from the image of the container with this name.
        - name: operator
          image: cortex:0.2.0
          args: [operator, --host, '::']
          envFrom:
            - configMapRef: { name: cortex-telemetry, optional: true }
            - secretRef: { name: cortex-telemetry, optional: true }
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
          ports:
            - name: metrics
              containerPort: 9090
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            periodSeconds: 2
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            periodSeconds: 20
            timeoutSeconds: 10
          # The request holds 500 servers. The limit is over twice the peak with 1,000, which leaves room for catalogues.
          resources:
            requests: { cpu: 50m, memory: 160Mi }
            limits: { memory: 768Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
