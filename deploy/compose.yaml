# The tickets example, with terrashim as a sidecar:
#
#   export TICKETS_AUTHORIZATION="Bearer some-secret"
#   docker compose -f deploy/compose.yaml run --rm engine apply
name: terrashim

x-locked-down: &locked-down
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  handler:
    <<: *locked-down
    image: docker.io/library/node:22-alpine
    user: node
    command: [node, /app/handler.mjs]
    environment: &credentials
      TICKETS_AUTHORIZATION: ${TICKETS_AUTHORIZATION:?set it to a secret}
    volumes: ["../examples/tickets/handler.mjs:/app/handler.mjs:ro"]
    healthcheck:
      test: [CMD, node, -e, 'fetch("http://127.0.0.1:8080/")']
      interval: 2s

  terrashim:
    <<: *locked-down
    build: ..
    command:
      - serve
      - --provider=/provider
      - --listen=unix:/run/terrashim/provider.sock
      - --pid=1
      - --socket-group=65532
      # No configuration can now make changes in another's name.
      - --setting=author=compose
    # Its list of unclaimed objects then outlasts the container.
    working_dir: /run/terrashim
    # The manifest's url is on loopback.
    network_mode: service:handler
    environment: *credentials
    volumes:
      - ../examples/tickets/provider.hcl:/provider/provider.hcl:ro
      - socket:/run/terrashim
    healthcheck:
      test: [CMD, /usr/local/bin/terrashim, probe, "unix:/run/terrashim/provider.sock"]
      interval: 2s
    # The longest deadline of a mutation, and its grace.
    stop_grace_period: 21m
    depends_on:
      handler: { condition: service_healthy }

  engine:
    <<: *locked-down
    image: ghcr.io/opentofu/opentofu:1.11
    group_add: ["65532"]
    working_dir: /work
    environment:
      # Pid 1 is the engine itself. The sidecar's own PID means nothing in this container.
      TF_REATTACH_PROVIDERS: >-
        {"example.com/acme/tickets":{"Addr":{"Network":"unix","String":"/run/terrashim/provider.sock"},"Pid":1,"Protocol":"grpc","ProtocolVersion":6,"Test":true}}
    volumes:
      - state:/work
      - ../examples/tickets/main.tf:/work/main.tf:ro
      - socket:/run/terrashim
    tmpfs: [/tmp]
    # As long as the sidecar has, or the engine is killed before it can store a create.
    stop_grace_period: 21m
    depends_on:
      terrashim: { condition: service_healthy }

volumes:
  socket:
  state:
