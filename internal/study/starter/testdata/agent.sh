# Helpers for the scripts that play an agent. $1 is the task's solution.
solution=$1

solve() { "$solution"; }

# swap FILE OLD NEW replaces the first OLD, which must be there.
swap() {
  text=$(cat "$1")
  case $text in
    *"$2"*) printf '%s\n' "${text%%"$2"*}$3${text#*"$2"}" >"$1" ;;
    *) echo "$1 does not hold: $2" && exit 1 ;;
  esac
}

# fill_files LINE makes that the whole of every file in the workspace.
fill_files() {
  find . -type f | while read -r file; do echo "$1" >"$file"; done
}
