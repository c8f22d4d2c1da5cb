#!/usr/bin/env bash
# Installs the committed package as users do, from a tarball and from a Git URL, and tries its bin, board, library and types.
# It is apart from CI because each install may compile SQLite.
set -euo pipefail
project=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export TMPDIR=$scratch BELAY_HOME=$scratch/home

tarball=$(cd "$project" && npm pack --silent --pack-destination "$scratch" | tail -n 1)
for source in "$scratch/$tarball" "git+file://$project"; do
  echo "== $source"
  cd "$(mktemp -d)"
  echo '{ "type": "module" }' >package.json
  npm install --silent "$source"
  node_modules/.bin/belay demo
  node "$project/scripts/try-board.mjs" node_modules/.bin/belay

  cat >use.ts <<'TS'
import { openHome, type Task } from "belay-agents";
const tasks: Task[] = await (await openHome()).tasks();
if (tasks.length !== 0) throw new Error("A new home has tasks");
TS
  "$project/node_modules/.bin/tsc" --strict --module nodenext --target es2022 use.ts
  node use.js
done
echo "Both installs work."
