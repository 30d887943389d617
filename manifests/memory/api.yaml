apiVersion: v1
kind: Service
metadata:
  name: memory-api
spec:
  selector:
    cortex.dev/component: memory-api
  ports:
    - { name: http, port: 3006, targetPort: http }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: memory-api
spec:
  strategy:
    rollingUpdate:
      maxUnavailable: 0
  selector:
    matchLabels:
      cortex.dev/component: memory-api
  template:
    metadata:
      labels:
        app.kubernetes.io/name: memory-api
        cortex.dev/component: memory-api
      annotations:
        kubectl.kubernetes.io/default-container: api
    spec:
      serviceAccountName: memory-api
      # Only the init container gets a token.
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      initContainers:
        # Makes MongoDB's Secret, replica set and user where they are missing. Unlike a Job, it can be applied again
        # with another image.
        - name: setup
          image: cortex:0.2.0
          args: [memory, setup]
          resources:
            requests: { cpu: 50m, memory: 96Mi }
            limits: { memory: 512Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - { name: token, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true }
      containers:
        - name: api
          image: cortex:0.2.0
          args: [memory, api, --host, '::']
          envFrom:
            - configMapRef: { name: cortex-telemetry, optional: true }
            - secretRef: { name: cortex-telemetry, optional: true }
          env:
            - name: CORTEX_MEMORY_CREDENTIAL
              valueFrom:
                secretKeyRef: { name: cortex-memory, key: credential }
            - name: PASSWORD
              valueFrom:
                secretKeyRef: { name: memory-mongodb, key: password }
            - name: CORTEX_MONGODB_URI
              value: mongodb://memory:$(PASSWORD)@memory-mongodb/cortex_memory?replicaSet=rs0
          ports:
            - { name: http, containerPort: 3006 }
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 2
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 20
            timeoutSeconds: 10
          lifecycle:
            # Traefik and kube-proxy go on sending to a pod for a moment after it starts to terminate.
            preStop:
              sleep: { seconds: 3 }
          resources:
            requests: { cpu: 50m, memory: 256Mi }
            limits: { memory: 768Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
      volumes:
        # An export is written here before it is sent.
        - { name: tmp, emptyDir: {} }
        - name: token
          projected:
            sources:
              - serviceAccountToken: { path: token }
              - configMap: { name: kube-root-ca.crt }
              - downwardAPI:
                  items:
                    - { path: namespace, fieldRef: { fieldPath: metadata.namespace } }
