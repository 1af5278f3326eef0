# shellcheck shell=bash
# A Job with more pods than the node has GPUs completes: each pod that ends frees its GPU, although it is not deleted.
use_machine igpu-a770

apply <<YAML
apiVersion: batch/v1
kind: Job
metadata: {name: transcode, namespace: $NAMESPACE}
spec:
  completions: 5
  parallelism: 3
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      resourceClaims: [{name: gpu, resourceClaimTemplateName: whole-gpu}]
      containers: [{name: main, image: "$POD_IMAGE", command: [sh, -c, "test -c /dev/dri/renderD*"], resources: {claims: [{name: gpu}]}}]
YAML
expect_soon "the Job's pods that have succeeded" 5 api_query "/apis/batch/v1/namespaces/$NAMESPACE/jobs/transcode" .status.succeeded
expect_soon "the allocations" "" allocations_by_gpu
expect_soon "the files of claims" "" claim_files
expect "the pods that remain" 5 api_query "/api/v1/namespaces/$NAMESPACE/pods" '.items | length'
