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
      automountServiceAccountToken: false
      # The longest deadline of a mutation, and its grace. The engine and the sidecar share it.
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
          resources:
            requests: { cpu: 50m, memory: 64Mi }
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
          resources:
            requests: { cpu: 50m, memory: 32Mi }
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: socket, mountPath: /run/terrashim }
            - { name: files, mountPath: /provider/provider.hcl, subPath: provider.hcl }
        # It sets up the backend and the modules, and installs any other provider.
        - name: init
          image: &engine-image ghcr.io/opentofu/opentofu:1.11
          args: [init, -input=false]
          workingDir: /work
          env: &engine-env
            - { name: HOME, value: /tmp }
            # Pid 1 is the engine itself, as long as the pod has no shareProcessNamespace.
            - name: TF_REATTACH_PROVIDERS
              value: >-
                {"example.com/acme/tickets":{"Addr":{"Network":"unix","String":"/run/terrashim/provider.sock"},"Pid":1,"Protocol":"grpc","ProtocolVersion":6,"Test":true}}
          resources: &engine-resources
            requests: { cpu: 250m, memory: 256Mi }
          securityContext: &engine-security
            runAsUser: 1000
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts: &engine-mounts
            - { name: socket, mountPath: /run/terrashim }
            - { name: tmp, mountPath: /tmp }
            - { name: work, mountPath: /work }
            - { name: files, mountPath: /work/main.tf, subPath: main.tf }
      containers:
        - name: engine
          image: *engine-image
          args: [apply, -auto-approve, -input=false]
          workingDir: /work
          env: *engine-env
          resources: *engine-resources
          securityContext: *engine-security
          volumeMounts: *engine-mounts
      volumes:
        - { name: socket, emptyDir: { medium: Memory } }
        - { name: tmp, emptyDir: {} }
        - { name: work, emptyDir: {} }
        - { name: files, configMap: { name: tickets } }
