#!/bin/sh
# The check's stand-in: it has other customers, and records each call.
printf '%s\n' "$*" >>"$CHECK_CALLS"
case $1 in
  k-10) printf '%s\n' "Mill  & Baker's \$5 | a\\b *" ;;
  k-1) printf '%s\n' "$CHECK_NAME" ;;
  *) exit 1 ;;
esac
