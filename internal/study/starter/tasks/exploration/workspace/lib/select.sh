# Each selector reads the catalog and prints the backups to delete.

select_old_backups() {
  awk -v limit="$keep_days" '$2 >= limit { print $1 }'
}

select_past_window() {
  awk -v limit="$keep_days" '$2 > limit { print $1 }'
}

select_surplus() {
  awk -v limit="$keep_count" 'NR > limit { print $1 }'
}
