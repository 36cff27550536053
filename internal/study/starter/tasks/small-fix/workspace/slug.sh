#!/bin/sh
# Usage: sh slug.sh TITLE
LC_ALL=C
export LC_ALL

slug=$(printf '%s\n' "$1" | tr '[:upper:]' '[:lower:]' | sed 's/[^a-z0-9]/-/g')
printf '%s\n' "${slug:-untitled}"
