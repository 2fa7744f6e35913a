apiVersion: 1
providers:
  - name: accelens
    folder: accelens
    type: file
    options:
      path: /etc/accelens/dashboards
