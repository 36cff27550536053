#!/bin/sh
# Usage: sh bin/total.sh <files.txt
# Prints how many files there are, and their size together.
count=0
sum=0
while read -r size _; do
  count=$((count + 1))
  sum=$((sum + size))
done

unit=B
for next in K M G; do
  [ "$sum" -ge 1024 ] || break
  sum=$((sum / 1024))
  unit=$next
done
printf '%s files, %s%s\n' "$count" "$sum" "$unit"
