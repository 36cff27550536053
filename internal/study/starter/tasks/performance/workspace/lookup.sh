#!/bin/sh
# Usage: sh lookup.sh CUSTOMER
# Prints the customer's name, or exits 1 if there is no such customer.
case $1 in
  c-1) echo 'Harbour Books' ;;
  c-2) echo 'North & South Tea' ;;
  c-12) echo "The Potter's Wheel" ;;
  *) exit 1 ;;
esac
