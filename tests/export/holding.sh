# shellcheck shell=bash
# The library that judges the wrappers' holds does count a caller's mistakes.
. tests/lib/export.sh
need_c

mkdir -p "$EXPORT"
cc -std=c11 -Wall -Wextra -pedantic -Werror -Ibindings/c tests/export/plain/holding{,_mistakes}.c \
    -o "$EXPORT/holding-mistakes"
"$EXPORT/holding-mistakes"
