echo 'one test broke' >&2
exit 7
