# Posts audit.yml's comment. It may write, so it runs the default branch's script and none of the pull request's code.
name: comment

on:
  workflow_run:
    workflows: [audit]
    types: [completed]

permissions: {}

jobs:
  comment:
    if: github.event.workflow_run.event == 'pull_request' && github.event.workflow_run.conclusion != 'cancelled'
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      actions: read
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v4
        with:
          sparse-checkout: scripts
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          name: audit
          path: ${{ runner.temp }}/audit
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      - env:
          GH_TOKEN: ${{ github.token }}
          HEAD_SHA: ${{ github.event.workflow_run.head_sha }}
        run: scripts/post-comment.sh "$GITHUB_REPOSITORY" "$HEAD_SHA" "$RUNNER_TEMP/audit/comment.md"
