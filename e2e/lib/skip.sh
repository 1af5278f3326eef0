# shellcheck shell=bash
# What happens where the real node cannot run.

# can_run_real_node WHAT: fails, saying why WHAT is skipped, if it cannot. With CI=true that ends the script.
can_run_real_node() {
  local missing
  missing=$("$E2E/real-node" check) && return
  echo "Skipped $1, because $missing."
  [[ ${CI:-} == true ]] || return 1
  echo "With CI=true a skip is a failure." >&2
  exit 1
}

# require_built FILE...: ends the script unless these are in the build folder.
require_built() {
  local file
  for file; do
    [[ -e $BUILD_DIR/$file ]] && continue
    echo "$BUILD_DIR/$file is missing: run 'make build image'" >&2
    exit 1
  done
}
