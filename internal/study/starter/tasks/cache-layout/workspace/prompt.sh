#!/bin/sh
# Usage: sh prompt.sh PROJECT REQUEST_ID DATE QUESTION
cd "$(dirname "$0")" || exit 1
project=$1 request_id=$2 date=$3 question=$4
folder=projects/$project

# A project's own file wins over the shared one.
own_or_shared() {
  if [ -f "$folder/$1" ]; then cat "$folder/$1"; else cat "shared/$1"; fi
}

echo '## request'
printf 'Request id: %s\n' "$request_id"

echo '## tone'
own_or_shared tone.txt

echo '## rules'
printf 'Today is %s.\n' "$date"
cat shared/rules.txt

echo '## product'
printf 'You support %s.\n' "$project"
cat "$folder/facts.txt"

echo '## question'
printf '%s\n' "$question"

echo '## tools'
sort shared/tools.txt
