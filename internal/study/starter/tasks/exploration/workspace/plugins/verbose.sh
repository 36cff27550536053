# Lists ages too.

command_list() {
  awk '{ print $1 " (" $2 " days)" }' catalog.txt
}
