# Money is counted in whole cents.

# parse_price PRICE sets $cents.
parse_price() {
  case $1 in
    *.*) cents=$((${1%.*} * 100 + ${1#*.})) ;;
    *) cents=$(($1 * 100)) ;;
  esac
}

# print_cents CENTS prints them as dollars.
print_cents() {
  printf '%d.%d\n' $(($1 / 100)) $(($1 % 100))
}
