#!/usr/bin/env bash
# Installs Belay as users do, with no compiler on PATH and each package manager at its defaults, and then uses it.
# docs/install.md says how to choose cases. It needs Linux, and micromamba to fetch each Node.
set -euo pipefail
project=$(cd "$(dirname "$0")/.." && pwd)
toolchains=$project/.toolchains
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# npm 12 does not run on Node 20.
PAIRS=({20.19,22,24}" "{npm@10,npm@11,pnpm@12,bun@1} {22,24}" npm@12")
list_cases() {
  printf '%s tarball\n' "${PAIRS[@]}"
  echo "24 npm@12 project"
  printf '%s hints\n' "20.19 npm@10" "22 npm@11" "24 npm@12"
  # Bun does not install what a Git dependency needs to build itself.
  printf '%s git\n' "${PAIRS[@]}" | grep -v bun
}
pattern=${1:-}
[[ $pattern != quick ]] || pattern='^(20.19 npm@10|20.19 pnpm@12|24 npm@12) tarball'
cases=$(list_cases | grep -E "$pattern") || { echo "No case matches $pattern. They are:" && list_cases && exit 2; }

# Runs the rest of its arguments, unless an earlier run of them filled the folder.
provide() {
  local folder=$1
  shift
  [[ -e $folder.ready ]] && return
  rm -rf "$folder"
  "$@"
  touch "$folder.ready"
}

# Leaves this shell with one Node, one package manager and Git, and with none of the user's settings but the registry.
enter() {
  local node=$toolchains/node@$1 manager=$toolchains/$2
  provide "$node" micromamba create -y -q -p "$node" -c conda-forge "nodejs=$1"
  provide "$manager" npm install --prefix "$manager" --no-audit "$2"
  cd "$(mktemp -d -p "$scratch")"
  mkdir bin home
  ln -s "$node/bin/node" "$manager/node_modules/.bin/${2%@*}" bin
  # pnpm builds a Git dependency with the package manager whose lock file it has.
  [[ $2 == pnpm@* ]] && ln -s "$node"/bin/np[mx] bin
  for program in bash sh env git bwrap ps unshare ip cat dirname grep readlink sed uname; do
    if path=$(PATH=$PATH:/usr/sbin:/sbin type -P "$program"); then ln -s "$path" bin; fi
  done
  unset "${!npm_@}" "${!XDG_@}" "${!BELAY_@}" NODE_OPTIONS
  export HOME=$PWD/home TMPDIR=$PWD PATH=$PWD/global/bin:$PWD/node_modules/.bin:$PWD/bin
  export npm_config_prefix=$PWD/global PNPM_HOME=$PWD/global BUN_INSTALL=$PWD/global
  export npm_config_registry=$registry npm_config_cache=$cache npm_config_audit=false npm_config_update_notifier=false
  echo '{ "type": "module" }' >package.json
  echo "Node $(node --version), ${2%@*} $("${2%@*}" --version)" >&3
}

use_belay() {
  # `doctor` exits with 1 here, because no agent is installed.
  { env -i PATH="$PATH" HOME="$HOME" belay doctor --json || true; } | node -e '
    const { findings } = JSON.parse(fs.readFileSync(0, "utf8"));
    console.log(findings);
    for (const name of ["git", "store", "settings"]) assert.equal(findings.find((one) => one.name === name).status, "ok");'
  env -i PATH="$PATH" HOME="$HOME" TMPDIR="$TMPDIR" belay demo
}

check_tarball() {
  "$1" add -g "$tarball" >output 2>&1 || { cat output && false; }
  # How npm, pnpm and Bun say that they skipped an install script.
  if grep -E 'install: |build scripts|postinstall' output; then false; fi
  use_belay
}

check_git() {
  case $2 in
    npm@10 | npm@11) npm install "$url" ;; # With -g, they leave out what the build needs.
    npm@*) npm install -g --allow-git=root "$url" ;;
    pnpm@*) pnpm add -g --allow-build="belay-agents@$url" "$url" ;;
  esac
  use_belay
}

# As a dependency of a project: the board's pages, the library and its types.
check_project() {
  "$1" add "$tarball"
  PATH=$PATH:/usr/bin node "$project/scripts/try-board.mjs" belay
  cat >use.ts <<'TS'
import { openHome, type Task } from "belay-agents";
const tasks: Task[] = await (await openHome()).tasks();
if (tasks.length !== 0) throw new Error("A new home has tasks");
TS
  "$project/node_modules/.bin/tsc" --strict --module nodenext --target es2022 use.ts
  node use.js
}

check_hints() {
  npm install -g "$tarball"
  node "$project/scripts/try-hints.mjs"
}

registry=$(npm config get registry)
cache=$(npm config get cache)
tarball=$scratch/$(cd "$project" && npm pack --silent --pack-destination "$scratch" | tail -n 1)
url=git+file://$project#$(git -C "$project" rev-parse HEAD)
failures=0
while read -r node manager check; do
  SECONDS=0
  # As a job, because Bash ignores `set -e` in a command whose status is tested.
  (
    enter "$node" "$manager"
    "check_$check" "${manager%@*}" "$manager"
  ) </dev/null >"$scratch/log" 2>&1 3>"$scratch/versions" &
  if wait $!; then result=passed; else
    result=FAILED
    failures=$((failures + 1))
    cat "$scratch/log"
  fi
  echo "$result  $check  $(cat "$scratch/versions")  ${SECONDS}s"
  rm -rf "$scratch"/tmp.*
done <<<"$cases"
((failures == 0))
