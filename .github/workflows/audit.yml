# Runs a pull request's own code, so it may only read. comment.yml posts the result.
name: audit

on:
  pull_request:

permissions:
  contents: read

concurrency:
  group: audit-${{ github.event.pull_request.number }}
  cancel-in-progress: true

env:
  # The runners have no GPU, so the CUDA libraries are left out.
  INSTALLER: uv
  UV_TORCH_BACKEND: cpu

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: constraints.txt
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run

  audit:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: constraints.txt
      - run: make install
      - name: Pull, reproduce and gate
        env:
          # Empty on a fork's pull request, where everything is reproduced instead.
          AWS_ACCESS_KEY_ID: ${{ secrets.DVC_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.DVC_SECRET_ACCESS_KEY }}
          HF_TOKEN: ${{ secrets.HF_TOKEN }}
          AWS_EC2_METADATA_DISABLED: "true"
        # The checkout is a trial merge. Its first parent is its base, which may be newer than the event's.
        run: PATH="$PWD/.venv/bin:$PATH" scripts/audit-pull-request.sh "$(git rev-parse HEAD^1)" comment.md
      - if: ${{ !cancelled() }}
        run: cat comment.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: audit
          path: |
            comment.md
            reports/report.html
