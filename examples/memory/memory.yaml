# `make run-memory` runs this. By hand it needs MongoDB 7.0's `mongod` on PATH.
# The dashboard is at http://127.0.0.1:3006, and the data is kept in ~/.local/share/cortex/memory.
apiVersion: cortex.dev/v1alpha1
kind: McpServer
metadata:
  name: memory
spec:
  command: [node, ../../dist/cortex.js, memory, local]
  port: 3007
  forwardIdentity: true
