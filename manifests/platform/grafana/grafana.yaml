apiVersion: v1
kind: Service
metadata:
  name: grafana
  namespace: platform
spec:
  selector: { app.kubernetes.io/name: grafana }
  ports:
    - { name: http, port: 3000 }
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: grafana
  namespace: platform
spec:
  serviceName: grafana
  selector:
    matchLabels: { app.kubernetes.io/name: grafana }
  template:
    metadata:
      labels: { app.kubernetes.io/name: grafana }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 472
        runAsGroup: 472
        fsGroup: 472
        seccompProfile: { type: RuntimeDefault }
      initContainers:
        # Otherwise the password of admin would be admin.
        - name: password
          image: grafana/grafana:13.2.3
          command: [sh, -ec, 'cd /var/lib/grafana; test -s password || head -c 24 /dev/urandom | base64 >password']
          volumeMounts:
            - { name: data, mountPath: /var/lib/grafana }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
      containers:
        - name: grafana
          image: grafana/grafana:13.2.3
          env:
            - { name: GF_SECURITY_ADMIN_PASSWORD__FILE, value: /var/lib/grafana/password }
            - { name: GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH, value: /etc/dashboards/cortex.json }
            - { name: GF_ANALYTICS_REPORTING_ENABLED, value: 'false' }
            - { name: GF_ANALYTICS_CHECK_FOR_UPDATES, value: 'false' }
            # The data sources are plugins in the image, and an update of one on a read-only root only stops it.
            - { name: GF_PLUGINS_PREINSTALL_AUTO_UPDATE, value: 'false' }
          readinessProbe:
            httpGet: { path: /api/health, port: 3000 }
          resources:
            requests: { cpu: 25m, memory: 192Mi }
            limits: { memory: 768Mi }
          volumeMounts:
            - { name: data, mountPath: /var/lib/grafana }
            - { name: datasources, mountPath: /etc/grafana/provisioning/datasources }
            - { name: providers, mountPath: /etc/grafana/provisioning/dashboards }
            - { name: dashboards, mountPath: /etc/dashboards }
            - { name: tmp, mountPath: /tmp }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
      volumes:
        - { name: datasources, configMap: { name: grafana-datasources } }
        - { name: providers, configMap: { name: grafana-providers } }
        - { name: dashboards, configMap: { name: cortex-dashboard } }
        - { name: tmp, emptyDir: {} }
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 1Gi }
