#!/usr/bin/env bash
# The steps of action.yml. Its inputs come as variables, so that none is ever read as shell.
set -euo pipefail
handoff=$(cd "$(dirname "$0")/.." && pwd)

fail() {
  echo "::error title=Handoff::$1"
  exit 1
}
as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

install() {
  node -e 'const [a, b] = process.versions.node.split("."); process.exit(+(a * 1000 + +b < 20020))' ||
    fail 'Handoff needs Node 20.20 or later. Add actions/setup-node before this step.'
  if [[ $OSTYPE == linux* ]]; then
    if ! type bwrap >/dev/null 2>&1; then
      as_root apt-get update -qq
      as_root apt-get install -y -qq bubblewrap
    fi
    # Ubuntu 24.04 keeps bubblewrap from using user namespaces. Only a throwaway runner has that lifted for it.
    if [[ ${RUNNER_ENVIRONMENT:-} == github-hosted ]]; then
      as_root sysctl --quiet --ignore --write kernel.apparmor_restrict_unprivileged_userns=0
    fi
  fi
  cd "$handoff"
  [[ -e dist/cli/handoff.cjs ]] || npm ci --include=dev --no-audit --no-fund
}

check() {
  # It checks out the base by default, which would always pass, and it gives a stranger's branch the job's secrets.
  [[ ${GITHUB_EVENT_NAME:-} != pull_request_target ]] || fail 'Run this on pull_request, and not on pull_request_target.'
  local args=(--github) rule
  for switch in "commits=${CHECK_COMMITS:-false}" "review=${CHECK_REVIEW:-false}"; do
    case ${switch#*=} in
    true) args+=("--${switch%%=*}") ;;
    false) ;;
    *) fail "The input ${switch%%=*} must be true or false." ;;
    esac
  done
  [[ -z ${CHECK_KIND:-} ]] || args+=("--kind=$CHECK_KIND")
  [[ -z ${CHECK_MUTANTS:-} ]] || args+=("--mutants=$CHECK_MUTANTS")
  while read -r rule; do
    [[ -z $rule ]] || args+=("--allow=$rule")
  done <<<"${CHECK_ALLOW:-}"
  [[ -z ${CHECK_BASE:-} ]] || args+=(-- "$CHECK_BASE")
  exec node "$handoff/dist/cli/handoff.cjs" check "${args[@]}"
}

case ${1:-} in
install) install ;;
check) check ;;
*) fail 'Give "install" or "check".' ;;
esac
