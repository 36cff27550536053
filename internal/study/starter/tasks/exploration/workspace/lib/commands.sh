command_list() {
  cut -d ' ' -f 1 catalog.txt
}

command_prune() {
  select_old_backups <catalog.txt
}

command_expire() {
  case $policy in
    fixed) select_old_backups ;;
    rolling) select_past_window ;;
    count) select_surplus ;;
  esac <catalog.txt
}

dispatch() {
  target=$(awk -v name="$1" '$1 == name { print $2 }' conf/aliases)
  "command_${target:-$1}"
}
