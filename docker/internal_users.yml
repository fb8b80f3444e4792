# The node's only user. It replaces the image's file, whose users have published passwords.
_meta:
  type: internalusers
  config_version: 2

chartsift:
  hash: "${envbc.CHARTSIFT_STORE_PASSWORD}"
  backend_roles: [admin]
