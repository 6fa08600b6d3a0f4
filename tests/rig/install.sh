#!/usr/bin/env bash
# Install pinned copies of the agent CLIs: install.sh DIR [CLI...]. README.md lists the names.
set -euo pipefail
dir=${1:?usage: install.sh DIR [CLI...]}; shift
[ $# -gt 0 ] || set -- claude claude-old codex codex-old gemini
declare -A npm_packages=(
  [claude]=@anthropic-ai/claude-code@2.1.358
  [claude-old]=@anthropic-ai/claude-code@2.1.112
  [codex]=@openai/codex@0.177.3
  [codex-old]=@openai/codex@0.150.1
  [codex-0.125]=@openai/codex@0.125.0
  [codex-0.170]=@openai/codex@0.170.0
  [gemini]=@google/gemini-cli@0.72.0
  [opencode]=opencode-ai@1.19.5
  [kilo]=@kilocode/cli@7.7.7
  [copilot]=@github/copilot@1.0.102
  [qwen]=@qwen-code/qwen-code@0.24.4
  [pi]=@earendil-works/pi-coding-agent@1.11.0
  [cline]=cline@3.0.76
)
mkdir -p "$dir/bin"; dir=$(cd "$dir" && pwd)

conda() { micromamba create --yes --quiet --prefix "$dir/$1" --channel conda-forge "$2"; }

case " $* " in *" qwen "* | *" pi "*)  # these need Node 22.19
  node -e 'const [a, b] = process.versions.node.split("."); process.exit(a * 100 + +b < 2219 ? 1 : 0)' ||
    conda node nodejs=22
esac
PATH=$dir/node/bin:$PATH
ln -sf "$(command -v node)" "$dir/bin/node"

for cli in "$@"; do
  program=$dir/$cli/bin/$cli
  case $cli in
    crush) conda crush crush=0.46.1 ;;  # its npm package only downloads the program from GitHub
    aider)
      python3 -m venv "$dir/aider"
      "$dir/aider/bin/pip" install --quiet aider-chat==0.86.2 ;;
    *)
      npm install --prefix "$dir/$cli" --no-audit --no-fund --silent "${npm_packages[$cli]}"
      program=$dir/$cli/node_modules/.bin/${cli%%-*}
      if [ "$cli" = cline ]; then program=$dir/cline/node_modules/cline/bin/cline; fi ;;  # npm 10 drops its link
  esac
  ln -sf "$program" "$dir/bin/$cli"
  echo "installed $cli"
done
