#!/bin/bash
# Puts the spec's catalogs among the dynamic ones, and removes those that the spec once had.
(
  shopt -s nullglob
  cd /etc/trino/catalog || exit
  for mark in *.from-spec; do rm -f "${mark%.from-spec}" "$mark"; done
  for file in /etc/trino/spec-catalog/*; do
    touch "${file##*/}.from-spec"
    cat "$file" >"${file##*/}"
  done
)
