echo 'cannot find the header' >&2
exit 3
