# Written by deploy/generate from the chart. Change the chart, or patch this with a kustomization of your own.
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata:
  name: gpu.intel.com
  labels:
    app.kubernetes.io/name: "intel-gpu-resource-driver"
    app.kubernetes.io/version: "0.2.0"
spec:
  selectors:
    - cel: {expression: device.driver == "gpu.intel.com"}
    - cel:
        expression: device.attributes["gpu.intel.com"].?vfioOnly.orValue(false) == false
---
# It is the name of this class that asks for VFIO.
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata:
  name: gpu-vfio.intel.com
  labels:
    app.kubernetes.io/name: "intel-gpu-resource-driver"
    app.kubernetes.io/version: "0.2.0"
spec:
  selectors:
    - cel: {expression: device.driver == "gpu.intel.com"}
    - cel:
        expression: device.attributes["gpu.intel.com"].?vfio.orValue(device.attributes["gpu.intel.com"].?driver.orValue("") in ["vfio-pci", "xe-vfio-pci"]) == true
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata:
  name: gpu-discrete.intel.com
  labels:
    app.kubernetes.io/name: "intel-gpu-resource-driver"
    app.kubernetes.io/version: "0.2.0"
spec:
  selectors:
    - cel: {expression: device.driver == "gpu.intel.com"}
    - cel:
        expression: device.attributes["gpu.intel.com"].?kind.orValue("") == "discrete"
    - cel:
        expression: device.attributes["gpu.intel.com"].?vfioOnly.orValue(false) == false
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata:
  name: gpu-exclusive.intel.com
  labels:
    app.kubernetes.io/name: "intel-gpu-resource-driver"
    app.kubernetes.io/version: "0.2.0"
spec:
  selectors:
    - cel: {expression: device.driver == "gpu.intel.com"}
    - cel:
        expression: device.attributes["gpu.intel.com"].?shared.orValue(true) == false
    - cel:
        expression: device.attributes["gpu.intel.com"].?vfioOnly.orValue(false) == false
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata:
  name: gpu-integrated.intel.com
  labels:
    app.kubernetes.io/name: "intel-gpu-resource-driver"
    app.kubernetes.io/version: "0.2.0"
spec:
  selectors:
    - cel: {expression: device.driver == "gpu.intel.com"}
    - cel:
        expression: device.attributes["gpu.intel.com"].?kind.orValue("") == "integrated"
    - cel:
        expression: device.attributes["gpu.intel.com"].?vfioOnly.orValue(false) == false
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata:
  name: gpu-shared.intel.com
  labels:
    app.kubernetes.io/name: "intel-gpu-resource-driver"
    app.kubernetes.io/version: "0.2.0"
spec:
  selectors:
    - cel: {expression: device.driver == "gpu.intel.com"}
    - cel:
        expression: device.attributes["gpu.intel.com"].?shared.orValue(false) == true
    - cel:
        expression: device.attributes["gpu.intel.com"].?vfioOnly.orValue(false) == false
