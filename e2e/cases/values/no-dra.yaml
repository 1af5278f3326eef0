dra: {enabled: false}
devicePlugin: {enabled: true}
