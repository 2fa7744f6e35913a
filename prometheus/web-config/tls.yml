# accelens serve --web-config tls.yml
# Paths are relative to this file. Replacing the certificate and key needs no restart.
tls_server_config:
  cert_file: server.crt
  key_file: server.key
  min_version: TLS12
