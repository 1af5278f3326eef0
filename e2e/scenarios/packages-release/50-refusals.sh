# shellcheck shell=bash
# A release with bad settings says what is wrong, and pushes nothing.

# expect_refusal WORDS VARIABLE=VALUE...
expect_refusal() {
  local error
  ! error=$(release REGISTRY="$REGISTRY_HOST/refused" "${@:2}" 2>&1) || fail "release.sh took: ${*:2}"
  [[ $error == *"$1"* ]] || fail "the refusal of '${*:2}' lacks '$1': $error"
}

expect_refusal "REGISTRY is not set" REGISTRY=
expect_refusal "REGISTRY is 'oci://" REGISTRY="oci://$REGISTRY_HOST/refused"
expect_refusal "set either COSIGN_KEY" COSIGN_KEY=
expect_refusal "PLAIN_HTTP is 'yes'" PLAIN_HTTP=yes
[[ $(curl -fsS "http://$REGISTRY_HOST/v2/_catalog") != *refused* ]] || fail "a refused release pushed something"
