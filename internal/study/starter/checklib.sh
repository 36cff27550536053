# Helpers for this task's check. A check runs with the workspace as its current folder.

LC_ALL=C
export LC_ALL
unset CDPATH
exec </dev/null

scratch=$(mktemp -d "${TMPDIR:-/tmp}/check.XXXXXX") || exit 1

# Every failure exits 1, because 125 to 127 would mean that the check itself is broken.
trap 'status=$?; rm -rf "$scratch"; [ "$status" -eq 0 ] || exit 1' EXIT

fail() {
  printf 'FAIL: %s\n' "$1"
  exit 1
}

# need FILE...
need() {
  for needed in "$@"; do
    [ -f "$needed" ] || fail "$needed is missing"
  done
}

# same WHAT WANT GOT
same() {
  [ "$2" = "$3" ] && return
  printf 'FAIL: %s\n--- want\n%.600s\n--- got\n%.600s\n' "$1" "$2" "$3"
  exit 1
}

# prints WHAT WANT COMMAND...: the command must succeed and print WANT.
prints() {
  prints_what=$1 prints_want=$2
  shift 2
  prints_got=$("$@") || fail "$prints_what: exit status $?"
  same "$prints_what" "$prints_want" "$prints_got"
}
