#!/usr/bin/env bash
# Install pinned copies of the agent CLIs: install.sh DIR [claude claude-old codex codex-old gemini]
set -euo pipefail
dir=${1:?usage: install.sh DIR [CLI...]}; shift
[ $# -gt 0 ] || set -- claude claude-old codex codex-old gemini
declare -A npm_packages=(
  [claude]=@anthropic-ai/claude-code@2.1.358
  [claude-old]=@anthropic-ai/claude-code@2.1.112
  [codex]=@openai/codex@0.177.3
  [codex-old]=@openai/codex@0.150.1
  [gemini]=@google/gemini-cli@0.72.0
)
mkdir -p "$dir/bin"; dir=$(cd "$dir" && pwd)
ln -sf "$(command -v node)" "$dir/bin/node"
for cli in "$@"; do
  npm install --prefix "$dir/$cli" --no-audit --no-fund --silent "${npm_packages[$cli]}"
  ln -sf "$dir/$cli/node_modules/.bin/${cli%-old}" "$dir/bin/$cli"
  echo "installed $cli"
done
