# Never deletes the newest backup.

select_past_window() {
  awk -v limit="$keep_days" 'NR > 1 && $2 > limit { print $1 }'
}
