apiVersion: v2
name: accelens
description: Node agent for AI accelerators, with pod attribution and inference-engine metrics
type: application
version: 0.1.0
appVersion: "0.1.0"
keywords: [gpu, npu, prometheus, exporter]
