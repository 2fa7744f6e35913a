# Only a client whose certificate comes from ca.crt may connect.
# To accept only some of them, add `client_allowed_sans: [prometheus]` to this section.
tls_server_config:
  cert_file: server.crt
  key_file: server.key
  client_auth_type: RequireAndVerifyClientCert
  client_ca_file: ca.crt
