#!/bin/sh
# Usage: sh pipeline.sh FOLDER
set -eu

for step in "$1"/*.sh; do
  [ -f "$step" ] || continue
  echo "running ${step##*/}"
  sh "$step" || {
    status=$?
    echo "${step##*/} failed" >&2
    exit "$status"
  }
done
echo 'all steps passed'
