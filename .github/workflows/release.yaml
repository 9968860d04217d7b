# Publishes the image, the chart and the binaries under this repository's owner, for a tag such as v0.2.0.
name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: write
  packages: write
defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          - {architecture: amd64, runner: ubuntu-24.04}
          - {architecture: arm64, runner: ubuntu-24.04-arm}
    runs-on: ${{ matrix.runner }}
    env:
      ARCHITECTURE: ${{ matrix.architecture }}
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v4
      - uses: azure/setup-helm@v4
      - name: Check that the tag is the crate's and the chart's version
        run: |
          grep -qx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
          grep -qx "version: ${GITHUB_REF_NAME#v}" charts/querycluster-operator/Chart.yaml
      - name: Build, and push this architecture's image
        run: |
          image=ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}
          rustup default 1.100
          make dist IMAGE="$image"
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker load --input dist/querycluster-image.tar
          docker tag "$image" "$image-$ARCHITECTURE"
          docker push "$image-$ARCHITECTURE"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.architecture }}
          path: |
            dist/querycluster
            dist/*.json
            dist/*.tgz
            dist/*.yaml

  publish:
    needs: build
    runs-on: ubuntu-24.04
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/download-artifact@v4
      - uses: azure/setup-helm@v4
      - name: Join the images, and push the chart
        run: |
          image=ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker buildx imagetools create --tag "$image" "$image-amd64" "$image-arm64"
          helm registry login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          helm push amd64/*.tgz "oci://ghcr.io/${GITHUB_REPOSITORY_OWNER,,}/charts"
      - name: Make the release
        run: |
          mv amd64/querycluster amd64/querycluster-linux-amd64
          mv arm64/querycluster amd64/querycluster-linux-arm64
          (cd amd64 && sha256sum -- *) >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" amd64/* SHA256SUMS --repo "$GITHUB_REPOSITORY" --generate-notes
