# Allows for a late backup job.

select_past_window() {
  awk -v limit="$keep_days" '$2 > limit + 1 { print $1 }'
}
