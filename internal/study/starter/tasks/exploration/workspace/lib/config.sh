# Settings become shell variables. A later one replaces an earlier one.

apply_setting() {
  case $1 in
    policy) policy=$2 ;;
    keep_days) keep_days=$2 ;;
    keep_count) keep_count=$2 ;;
    plugins) plugins=$2 ;;
  esac
}

# read_settings FILE PREFIX applies the keys that start with PREFIX.
read_settings() {
  while IFS='=' read -r key value; do
    case $key in
      "$2"*) apply_setting "${key#"$2"}" "$value" ;;
    esac
  done <"$1"
}

load_profile() {
  parent=$(sed -n 's/^extends=//p' "conf/profiles/$1.conf")
  [ -z "$parent" ] || load_profile "$parent"
  read_settings "conf/profiles/$1.conf" ''
}

load_settings() {
  read_settings conf/defaults.conf ''
  load_profile "$1"
  for site_file in conf/site.d/*.conf; do
    read_settings "$site_file" "$1."
  done
}
