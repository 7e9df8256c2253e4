# terrashim as a sidecar: one static binary that runs as non-root and writes only its socket.
# For a process handler, set RUNTIME_IMAGE to an image with its language, such as python:3-slim.
ARG BUILD_IMAGE=docker.io/library/rust:1-bookworm
ARG RUNTIME_IMAGE=scratch

FROM ${BUILD_IMAGE} AS build
WORKDIR /src
COPY . .
# Naming the target keeps the flag away from proc macros, which can't be static.
RUN target=$(rustc --print host-tuple) \
 && RUSTFLAGS="-C target-feature=+crt-static" \
    cargo build --profile dist --locked --bin terrashim --target "$target" \
 && install -D "target/$target/dist/terrashim" /out/usr/local/bin/terrashim \
 && install -D -m 644 /etc/ssl/certs/ca-certificates.crt /out/etc/ssl/certs/ca-certificates.crt \
 && install -d /out/provider /socket/terrashim

FROM ${RUNTIME_IMAGE}
COPY --from=build /out/ /
# A new named volume takes this folder's owner.
COPY --from=build --chown=65532:65532 /socket/ /run/
USER 65532:65532
WORKDIR /provider
ENTRYPOINT ["/usr/local/bin/terrashim"]
CMD ["serve", "--listen", "unix:/run/terrashim/provider.sock", "--pid", "1", "--socket-group", "65532"]
