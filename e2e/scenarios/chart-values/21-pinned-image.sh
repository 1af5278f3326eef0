# shellcheck shell=bash
# An upgrade with values that pin Intel's image is refused, and leaves the release as it is.
revision=$(release_revision)

! message=$(install_chart --values "$VALUES/pinned-upstream-image.yaml" 2>&1) || fail "the upgrade went through"
[[ $message == *"Remove image.repository"* ]] || fail "the refusal names no key to remove: $message"
expect "the release's revision" "$revision" release_revision
