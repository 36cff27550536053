# Spares backups that are on hold.

select_old_backups() {
  awk -v limit="$keep_days" '$2 >= limit && $3 != "held" { print $1 }'
}

select_past_window() {
  awk -v limit="$keep_days" '$2 > limit && $3 != "held" { print $1 }'
}
