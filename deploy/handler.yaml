# The HTTP handler that every Job's sidecar calls. job.yaml has the commands.
apiVersion: v1
kind: Service
metadata:
  name: tickets
spec:
  selector: { app: tickets }
  ports: [{ port: 8080 }]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tickets
spec:
  # The example keeps its data in memory. A handler with a database can have any number.
  replicas: 1
  selector:
    matchLabels: { app: tickets }
  template:
    metadata:
      labels: { app: tickets }
    spec:
      automountServiceAccountToken: false
      securityContext:
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: handler
          image: docker.io/library/node:22-alpine
          command: [node, /app/handler.mjs]
          env:
            - { name: HOST, value: 0.0.0.0 }
            - name: TICKETS_AUTHORIZATION
              valueFrom: { secretKeyRef: { name: tickets, key: authorization } }
          readinessProbe: { tcpSocket: { port: 8080 } }
          resources:
            requests: { cpu: 50m, memory: 64Mi }
          securityContext:
            runAsNonRoot: true
            runAsUser: 1000
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts: [{ name: files, mountPath: /app/handler.mjs, subPath: handler.mjs }]
      volumes: [{ name: files, configMap: { name: tickets } }]
