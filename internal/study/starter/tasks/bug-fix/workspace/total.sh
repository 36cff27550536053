#!/bin/sh
# Usage: sh total.sh FILE
. "$(dirname "$0")/lib/money.sh"

total=0
while IFS=, read -r item quantity price; do
  case $item in
    '' | '#'*) continue ;;
  esac
  parse_price "$price"
  total=$((total + quantity * cents))
done <"$1"
print_cents "$total"
