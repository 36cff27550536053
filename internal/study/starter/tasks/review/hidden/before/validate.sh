# Checks for the values in a deployment form.

is_number() {
  case $1 in
    '') return 1 ;;
    *[!0-9]*) return 1 ;;
    0) return 0 ;;
    0*) return 1 ;;
  esac
  [ "${#1}" -le 9 ]
}

is_port() {
  if ! is_number "$1"; then
    return 1
  fi
  if [ "$1" -lt 1 ] || [ "$1" -gt 65535 ]; then
    return 1
  fi
  return 0
}

is_percentage() {
  if ! is_number "$1"; then
    return 1
  fi
  if [ "$1" -gt 100 ]; then
    return 1
  fi
  return 0
}

is_leap_year() {
  if ! is_number "$1"; then
    return 1
  fi
  if [ $(($1 % 400)) -eq 0 ]; then
    return 0
  fi
  if [ $(($1 % 100)) -eq 0 ]; then
    return 1
  fi
  [ $(($1 % 4)) -eq 0 ]
}

is_user_name() {
  if [ "${#1}" -lt 3 ] || [ "${#1}" -gt 16 ]; then
    return 1
  fi
  case $1 in
    [![:lower:]]*) return 1 ;;
    *[![:lower:]0-9_]*) return 1 ;;
  esac
  return 0
}

is_inner_path() {
  case $1 in
    '') return 1 ;;
    /*) return 1 ;;
    ..) return 1 ;;
    ../*) return 1 ;;
    */..) return 1 ;;
    */../*) return 1 ;;
  esac
  return 0
}

is_version() {
  case $1 in
    *[!0-9.]*) return 1 ;;
    .*) return 1 ;;
    *.) return 1 ;;
    *..*) return 1 ;;
    *.*.*.*) return 1 ;;
    *.*.*) return 0 ;;
  esac
  return 1
}

is_archive() {
  case $1 in
    ?*.tar) return 0 ;;
    ?*.tar.gz) return 0 ;;
    ?*.tgz) return 0 ;;
  esac
  return 1
}
