#!/bin/sh
# Usage: sh refund.sh PAID KEPT
. "$(dirname "$0")/lib/money.sh"

parse_price "$1"
paid=$cents
parse_price "$2"
print_cents $((paid - cents))
