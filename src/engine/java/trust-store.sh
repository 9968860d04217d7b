#!/bin/sh
# Copies the JDK's trust store to $STORE, and adds each certificate in $BUNDLE to it.
home=${JAVA_HOME:-$(dirname "$(dirname "$(readlink -f "$(command -v java)")")")}
cat "$home/lib/security/cacerts" >"$STORE"
count=0 pem=
while IFS= read -r line || [ -n "$line" ]; do
  case $line in *"BEGIN CERTIFICATE"*) pem= ;; esac
  pem="$pem$line
"
  case $line in *"END CERTIFICATE"*)
    count=$((count + 1))
    printf %s "$pem" | "$home/bin/keytool" -importcert -noprompt -alias "spool-$count" -keystore "$STORE" -storepass changeit
    ;;
  esac
done <"$BUNDLE"
