# shellcheck shell=bash
# AddressSanitizer watches both peers' allocations, so a leak or a second free fails the run.
cc -std=c99 -Wall -Wextra -pedantic -Werror -g -fsanitize=address "-I$BINDINGS/c" \
    tests/matrix/c/driver.c -ldl -o target/matrix/driver
target/matrix/driver
