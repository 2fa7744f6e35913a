# This hash is of the password "change-me". Make your own: htpasswd -nBC 10 prometheus
# Add the section of tls.yml too, or the password crosses the network in the clear.
basic_auth_users:
  prometheus: $2b$10$G0pV2w9OrMzFNsvJ4cWLRuN7TIiPKUZdfmEl643lNf48pOuh9UCH2
