#!/bin/bash
# Trino wants the key and the certificates in one file, and reads it again when it changes.
join() (
  # One version of the Secret, even if the kubelet swaps in another meanwhile.
  cd -P /etc/trino-reloaded/tls && umask 077 &&
    printf '%s\n' "$(<tls.key)" "$(<tls.crt)" >/tmp/tls.new && mv /tmp/tls.new /tmp/tls.pem
)
join
while sleep 5; do join || true; done &
