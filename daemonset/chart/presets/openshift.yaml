# OpenShift. Add the preset for your hardware after this one, such as gpu-operator.yaml.
privileges:
  openshiftScc: true
  seLinuxUnconfined: true
