# A tunnel that is managed in Cloudflare's dashboard: see docs/how-to/own-overlay.md.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cloudflared
  namespace: platform
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: cloudflared }
  template:
    metadata:
      labels: { app.kubernetes.io/name: cloudflared }
    spec:
      automountServiceAccountToken: false
      # Cloudflare allows a grace period of three minutes at most.
      terminationGracePeriodSeconds: 185
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: cloudflared
          image: cloudflare/cloudflared:2026.9.1
          args: [tunnel, --no-autoupdate, --edge-ip-version, auto, --metrics, '0.0.0.0:2000', --grace-period, 180s, run]
          env:
            - name: TUNNEL_TOKEN
              valueFrom:
                secretKeyRef: { name: cloudflared, key: TUNNEL_TOKEN }
          ports:
            - { name: metrics, containerPort: 2000 }
          readinessProbe:
            httpGet: { path: /ready, port: metrics }
          resources:
            requests: { cpu: 25m, memory: 48Mi }
            limits: { memory: 256Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
