# Checks for the values in a deployment form.

is_number() {
  case $1 in
    '' | *[!0-9]* | 0?*) return 1 ;;
  esac
  [ "${#1}" -lt 10 ]
}

is_port() {
  is_number "$1" && [ "$1" -gt 0 ] && [ "$1" -lt 65535 ]
}

is_percentage() {
  is_number "$1" && [ "$1" -lt 101 ]
}

is_leap_year() {
  is_number "$1" && [ $(($1 % 4 == 0 && ($1 % 100 != 0 || $1 % 1000 == 0))) -eq 1 ]
}

is_user_name() {
  case $1 in
    *[![:lower:]0-9_]*) return 1 ;;
    [[:lower:]]??*) [ "${#1}" -le 16 ] ;;
    *) return 1 ;;
  esac
}

is_inner_path() {
  case /$1 in
    / | //* | */../*) return 1 ;;
  esac
}

is_version() {
  case .$1. in
    *[!0-9.]* | *..* | .*.*.*.*.) return 1 ;;
    .*.*.*.) return 0 ;;
  esac
  return 1
}

is_archive() {
  case $1 in
    ?*.tar | ?*.tar.gz | ?*.tgz) ;;
    *) return 1 ;;
  esac
}
