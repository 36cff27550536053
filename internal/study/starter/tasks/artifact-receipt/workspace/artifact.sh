#!/bin/sh
# Usage: sh artifact.sh store <FILE
#        sh artifact.sh show ID
: "${ARTIFACT_DIR:=.artifacts}"

case ${1:-} in
  store)
    cat
    ;;
  show)
    echo 'artifact: nothing is stored yet' >&2
    exit 1
    ;;
  *)
    echo 'usage: artifact.sh store | show ID' >&2
    exit 2
    ;;
esac
