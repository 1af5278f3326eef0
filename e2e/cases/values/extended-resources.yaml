extendedResources: {enabled: true}
kubeletPlugin: {consumableShares: 3}
devicePlugin: {enableMonitoring: true, monitoringMode: split}
