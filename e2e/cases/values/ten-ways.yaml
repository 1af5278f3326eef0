devicePlugin: {enabled: true, sharedDevNum: 10, enableMonitoring: true}
