devicePlugin: {enabled: true, sharedDevNum: 3, allocationPolicy: packed}
gpus: [{match: {driver: xe}, api: dra}]
