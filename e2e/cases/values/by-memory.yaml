gpus:
  - {match: {model: A770}, consumableShares: memory}
  # The scheduler of Kubernetes 1.34 also checks a request against the first device of the slice, and an iGPU has no memory.
  - {match: {kind: integrated}, exclude: true}
