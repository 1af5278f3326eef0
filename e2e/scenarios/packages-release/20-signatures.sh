# shellcheck shell=bash
# cosign accepts the image and both charts with the release's key, and not with another.

for name in intel-gpu-resource-driver charts/intel-gpu-resource-driver{,-chart}; do
  # An attestation alone would satisfy `cosign verify` too.
  verify verify release "$name" | jq -e 'any(.critical.type == "https://sigstore.dev/cosign/sign/v1")'
done

isolated cosign generate-key-pair --output-key-prefix "$NODE_DIR/other"
! verify verify other intel-gpu-resource-driver || fail "cosign accepts the image with another key"
