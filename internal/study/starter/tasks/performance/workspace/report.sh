#!/bin/sh
# Usage: sh report.sh FILE
# Each line of FILE is: ORDER CUSTOMER AMOUNT
here=$(dirname "$0")

while read -r order customer amount; do
  name=$(sh "$here/lookup.sh" "$customer") || name='(unknown)'
  printf '%s | %s | %s\n' "$order" "$name" "$amount"
done <"$1"
