# audit.jsonl gets one line for every attempt to write a ResourceSlice, also for one that changes nothing.
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - level: Metadata
    verbs: [create, update, patch, delete, deletecollection]
    resources: [{group: resource.k8s.io, resources: [resourceslices]}]
