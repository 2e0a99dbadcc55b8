#!/usr/bin/env bash
# Usage: post-comment.sh OWNER/REPO HEAD_SHA COMMENT_FILE
# Posts the comment on the pull request at that commit, or updates the one that it posted before.
set -euo pipefail
repository=$1 head=$2 comment=$3
marker='<!-- modaudit -->'

# Found by commit, since whatever came from the pull request's own run cannot be trusted to name it.
number=$(gh api --paginate "repos/$repository/pulls?state=open" |
  jq -rs --arg head "$head" '[.[][] | select(.head.sha == $head)][0].number // empty')
if [ -z "$number" ]; then
  echo "No open pull request is at $head any more."
  exit 0
fi
earlier=$(gh api --paginate "repos/$repository/issues/$number/comments" |
  jq -rs --arg marker "$marker" \
    '[.[][] | select(.user.login == "github-actions[bot]" and (.body | startswith($marker)))][0].id // empty')

method=POST path="issues/$number/comments"
if [ -n "$earlier" ]; then
  method=PATCH path="issues/comments/$earlier"
fi
jq -Rs --arg marker "$marker" '{body: ($marker + "\n" + .[:65000])}' < "$comment" |
  gh api --method "$method" "repos/$repository/$path" --input - > /dev/null
