# Its token is in the Secret ws-developer.
apiVersion: cortex.dev/v1alpha1
kind: AgentWorkspace
metadata:
  name: developer
spec:
  servers:
    - name: '*'
