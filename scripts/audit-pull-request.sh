#!/usr/bin/env bash
# Usage: audit-pull-request.sh BASE COMMENT_FILE
# Pulls what it may, reproduces, and writes the comment. It exits as the gate does.
set -euo pipefail
base=$1 comment=$2

# A folded table, cut at a line so that the whole comment stays within GitHub's 65,536 characters.
metrics_diff() {
  printf '\n<details><summary>%s</summary>\n\n' "$1"
  shift
  dvc metrics diff --md --no-path "$@" | tr -s ' -' | awk '
    NF == 0 || / not measured \| - \|$/ { next }
    { size += length + 1; if (size < 13000) print; else more++ }
    END { if (!size) print "No difference."; if (more) printf "\nAnd %d more.\n", more }'
  printf '\n</details>\n'
}

if ! dvc pull --quiet && ! modaudit pull-open; then
  echo "Nothing was pulled, so every stage is reproduced."
fi
if ! dvc repro; then
  # The log may name files and rows, so it stays out of the comment.
  printf '## modaudit gate: FAILED\n\nThe pipeline stopped. The log of the run says why.\n' > "$comment"
  exit 1
fi
modaudit paper-ref

status=0
printf '## modaudit gate: FAILED\n\nThe gate could not run. The log of the run says why.\n' > "$comment"
modaudit gate "$base" --out "$comment" || status=$?
{
  metrics_diff "Against the base branch" "$base" --targets metrics/summary.json metrics/papers.json
  metrics_diff "Against the papers, where we differ" paper --targets metrics/papers.json
} >> "$comment"
exit "$status"
