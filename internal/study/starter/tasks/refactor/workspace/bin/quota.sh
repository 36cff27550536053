#!/bin/sh
# Usage: sh bin/quota.sh USED LIMIT
# Exits 1 when USED is over LIMIT. Both are in bytes.
pretty() {
  if [ "$1" -lt 1024 ]; then
    echo "$1B"
  elif [ "$1" -lt 1048576 ]; then
    echo "$(($1 / 1024))K"
  elif [ "$1" -lt 1073741824 ]; then
    echo "$(($1 / 1048576))M"
  else
    echo "$(($1 / 1073741824))G"
  fi
}

if [ "$1" -gt "$2" ]; then
  echo "over by $(pretty $(($1 - $2)))"
  exit 1
fi
echo "$(pretty "$1") of $(pretty "$2")"
