# For the machine igpu-a770. There is room for the pods that are still being deleted.
devicePlugin: {enabled: true, sharedDevNum: 20, allowIDs: ["0x46a6"]}
gpus: [{match: {kind: discrete}, replicas: 20}]
