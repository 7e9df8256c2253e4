# The tickets example as a Job, with terrashim as a native sidecar (Kubernetes 1.29 or later).
# Push the Dockerfile's image, put its name below, and then in examples/tickets:
#
#   kubectl create secret generic tickets --from-literal=authorization="Bearer some-secret"
#   kubectl create configmap tickets --from-file=main.tf --from-file=handler.mjs \
#     --from-literal=provider.hcl="$(sed s/127.0.0.1/tickets/ provider.hcl)"
#   kubectl apply -f ../../deploy/handler.yaml -f ../../deploy/job.yaml
#
# The example's state goes with its pod. A real configuration needs a backend.
apiVersion: batch/v1
kind: Job
metadata:
  name: tickets-apply
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      # The longest deadline of a mutation, and its grace.
      terminationGracePeriodSeconds: 1260
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile: { type: RuntimeDefault }
      initContainers:
        # The Service refuses connections until a handler is ready, and the Job is not tried again.
        - name: wait-for-handler
          image: docker.io/library/node:22-alpine
          command: [timeout, "300", sh, -c]
          args:
            - until node -e 'fetch("http://tickets:8080/")' 2>/dev/null; do sleep 1; done
          securityContext:
            runAsUser: 1000
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
        - name: terrashim
          image: registry.example.com/terrashim:0.1.0
          # This makes it a sidecar: it starts before the engine, and is stopped after it.
          restartPolicy: Always
          args:
            - serve
            - --listen=unix:/run/terrashim/provider.sock
            - --pid=1
            - --socket-group=65532
            # No configuration can now make changes in another's name.
            - --setting=author=tickets-apply
            - --metrics=0.0.0.0:9464
          ports: [{ name: metrics, containerPort: 9464 }]
          env:
            - name: TICKETS_AUTHORIZATION
              valueFrom: { secretKeyRef: { name: tickets, key: authorization } }
          startupProbe:
            exec:
              command: [/usr/local/bin/terrashim, probe, "unix:/run/terrashim/provider.sock"]
            periodSeconds: 1
            failureThreshold: 30
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: socket, mountPath: /run/terrashim }
            - { name: files, mountPath: /provider/provider.hcl, subPath: provider.hcl }
      containers:
        - name: engine
          image: ghcr.io/opentofu/opentofu:1.11
          args: [apply, -auto-approve]
          workingDir: /work
          env:
            # Pid 1 is the engine itself, as long as the pod has no shareProcessNamespace.
            - name: TF_REATTACH_PROVIDERS
              value: >-
                {"example.com/acme/tickets":{"Addr":{"Network":"unix","String":"/run/terrashim/provider.sock"},"Pid":1,"Protocol":"grpc","ProtocolVersion":6,"Test":true}}
          securityContext:
            runAsUser: 1000
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: socket, mountPath: /run/terrashim }
            - { name: work, mountPath: /work }
            - { name: files, mountPath: /work/main.tf, subPath: main.tf }
      volumes:
        - { name: socket, emptyDir: { medium: Memory } }
        - { name: work, emptyDir: {} }
        - { name: files, configMap: { name: tickets } }
