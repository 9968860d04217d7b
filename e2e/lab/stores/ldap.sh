#!/usr/bin/env bash
# Debian's slapd: ldap:// on port 1389 and ldaps:// on 1636, whose authority is DIR/state/ca.crt.
# Under dc=lab,dc=test are the user uid=ada,ou=people and the service account cn=reader.
# shellcheck source-path=SCRIPTDIR source=lib.bash
. "$(dirname "$0")/lib.bash"

version=bookworm
base=dc=lab,dc=test

# Installing the package would start a system service, so it is only unpacked.
build() {
  mmdebstrap --quiet --variant=extract --include=slapd,ldap-utils "$version" "$home/root"
}

# Replaces the shell with an unpacked program, on its own libraries: the system's may differ.
unpacked() {
  local libraries=("$home"/root/{,usr/}lib/*-linux-gnu)
  exec "${libraries[0]}"/ld-linux*.so.? --library-path "${libraries[0]}:${libraries[1]}" \
    --argv0 "${1##*/}" "$home/root/usr/$1" "${@:2}"
}

# certificate NAME OPTION...
certificate() {
  step "$1" openssl req -x509 -newkey rsa:2048 -nodes -days 365 -subj "/CN=lab-ldap-$1" \
    -keyout "$1.key" -out "$1.crt" "${@:2}"
}

serve() {
  certificate ca
  certificate server -CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE -addext "subjectAltName=IP:$ip"

  mkdir data
  cat >slapd.conf <<END
include "$home/root/etc/ldap/schema/core.schema"
include "$home/root/etc/ldap/schema/cosine.schema"
TLSCertificateFile server.crt
TLSCertificateKeyFile server.key
database ldif
directory data
suffix $base
access to attrs=userPassword by anonymous auth
access to * by users read
END
  cat >entries.ldif <<END
dn: $base
objectClass: domain
dc: lab

dn: cn=reader,$base
objectClass: organizationalRole
objectClass: simpleSecurityObject
cn: reader
userPassword: reader-password

dn: ou=people,$base
objectClass: organizationalUnit
ou: people

dn: uid=ada,ou=people,$base
objectClass: account
objectClass: simpleSecurityObject
uid: ada
userPassword: ada-password
END
  step slapadd unpacked sbin/slapadd -f slapd.conf -l entries.ldif
  unpacked sbin/slapd -f slapd.conf -d stats -h "ldap://$ip:1389 ldaps://$ip:1636"
}

probe() {
  LDAPTLS_CACERT=$dir/state/ca.crt unpacked bin/ldapwhoami -x -H "ldaps://$ip:1636" \
    -D "uid=ada,ou=people,$base" -w ada-password
}

main "$@"
