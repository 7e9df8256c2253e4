# Builds a wheel and an archive for each platform, and the image, and drafts a release with them.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          - { platform: linux_amd64, runner: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { platform: linux_arm64, runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { platform: darwin_amd64, runner: macos-15, target: x86_64-apple-darwin }
          - { platform: darwin_arm64, runner: macos-15, target: aarch64-apple-darwin }
          - { platform: windows_amd64, runner: windows-2025, target: x86_64-pc-windows-msvc, suffix: .exe }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
      PLATFORM: ${{ matrix.platform }}
      PROGRAM: terrashim${{ matrix.suffix }}
    steps:
      - uses: actions/checkout@v4
      - name: Check that the tag is the crate's version
        run: grep -qF "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - name: Install musl, so that providers run on any Linux
        if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install --yes musl-tools
      - name: Build the wheel
        run: |
          rustup update stable
          rustup target add "$TARGET"
          # A static executable runs with either C library, so its wheel has the tags of both.
          tags=()
          [ "$RUNNER_OS" != Linux ] || tags=(--compatibility manylinux2014 musllinux_1_1)
          pipx run maturin==1.12.6 build --target "$TARGET" --out dist "${tags[@]}"
      - name: Install it, and try it
        if: matrix.platform != 'darwin_amd64' # built on another processor
        run: pipx run --spec dist/*.whl terrashim check --provider examples/ipam
      - name: Pack the executable
        run: tar -czf "dist/terrashim_${GITHUB_REF_NAME#v}_$PLATFORM.tar.gz" -C "target/$TARGET/dist" "$PROGRAM"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: dist/*

  image:
    strategy:
      matrix:
        include:
          - { platform: linux_amd64, runner: ubuntu-24.04 }
          - { platform: linux_arm64, runner: ubuntu-24.04-arm }
    runs-on: ${{ matrix.runner }}
    env:
      PLATFORM: ${{ matrix.platform }}
    steps:
      - uses: actions/checkout@v4
      - name: Build, try and pack
        run: |
          version=${GITHUB_REF_NAME#v}
          docker build --tag "terrashim:$version" .
          docker run --rm --read-only --volume "$PWD/examples/tickets:/provider:ro" "terrashim:$version" check
          docker save "terrashim:$version" | gzip > "terrashim_${version}_${PLATFORM}_image.tar.gz"
      - uses: actions/upload-artifact@v4
        with:
          name: image_${{ matrix.platform }}
          path: terrashim_*.tar.gz

  publish:
    needs: [build, image]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum terrashim* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --generate-notes terrashim* SHA256SUMS
