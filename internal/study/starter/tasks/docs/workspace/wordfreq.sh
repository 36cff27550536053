#!/bin/sh
LC_ALL=C
export LC_ALL

top=5
min_length=4
letter_case=fold
format=

refuse() {
  printf 'wordfreq: %s\n' "$1" >&2
  exit 2
}

while [ $# -gt 1 ]; do
  case $1 in
    --top) top=$2 ;;
    --min-length) min_length=$2 ;;
    --case) letter_case=$2 ;;
    --format) format=$2 ;;
    --separator) refuse '--separator was removed; use --format' ;;
    *) refuse "unknown option $1" ;;
  esac
  shift 2
done

[ $# -eq 1 ] || refuse 'name one file'
case $letter_case in
  fold | keep) ;;
  *) refuse '--case is fold or keep' ;;
esac
case ${format:=plain} in
  plain | csv) ;;
  *) refuse '--format is plain or csv' ;;
esac
if [ ! -r "$1" ]; then
  printf 'wordfreq: cannot read %s\n' "$1" >&2
  exit 1
fi

awk -v shortest="$min_length" -v letter_case="$letter_case" '
  {
    n = split(letter_case == "fold" ? tolower($0) : $0, words, /[^A-Za-z]+/)
    for (i = 1; i <= n; i++) if (words[i] != "" && length(words[i]) >= shortest) count[words[i]]++
  }
  END { for (word in count) print count[word], word }
' <"$1" | sort -k 1,1nr -k 2,2 | awk -v top="$top" -v format="$format" '
  BEGIN { if (format == "csv") print "word,count" }
  NR <= top { print $2 (format == "csv" ? "," : " ") $1 }
'
