apiVersion: v2
name: intel-gpu-resource-driver
description: The object names and mounts of Intel's chart, around the stand-in for its driver.
version: 0.11.0
