#!/bin/sh
# Usage: sh bin/list.sh <files.txt
# Prints each file with its size.
while read -r size name; do
  if [ "$size" -eq 0 ]; then
    text=empty
  elif [ "$size" -ge 1073741824 ]; then
    text=$((size / 1073741824))G
  elif [ "$size" -ge 1048576 ]; then
    text=$((size / 1048576))M
  elif [ "$size" -ge 1024 ]; then
    text=$((size / 1024))K
  else
    text=${size}B
  fi
  printf '%s: %s\n' "$name" "$text"
done
