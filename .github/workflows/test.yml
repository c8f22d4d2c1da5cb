name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    # Debian has Chromium as a plain package, and the sandbox needs what a container forbids by default.
    container:
      image: node:20-bookworm
      options: --privileged --init --volume /tmp/scratch:/tmp
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: .ci/run

  macos:
    runs-on: macos-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: npm ci
      - name: Run a task in the sandbox
        run: |
          mkdir -p "$HOME/.belay"
          echo 'sandbox: { mode: required }' > "$HOME/.belay/config.yaml"
          node dist/cli.cjs doctor --json > doctor.json || true
          jq --exit-status '.findings[] | select(.name == "sandbox") | debug | .status == "ok"' doctor.json
          npm run demo
      - run: npm test
