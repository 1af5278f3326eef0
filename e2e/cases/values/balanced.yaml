devicePlugin: {enabled: true, sharedDevNum: 3, allocationPolicy: balanced}
