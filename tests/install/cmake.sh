# shellcheck shell=bash
# The manual's C and C++ examples use the CMake target as a subdirectory and as a package.
. tests/lib/tools.sh
. tests/lib/docs.sh
need_c
need_cmake

quietly() { cmake "$@" >"$WORK/log" 2>&1 || die "cmake $*: $(cat "$WORK/log")"; }

# install_package SOURCE: the installed copy is moved, so that it must be relocatable.
install_package() {
    rm -rf "$WORK/build" "$WORK/a prefix"
    quietly -Werror=dev -S "$1" -B "$WORK/build"
    quietly --install "$WORK/build" --prefix "$WORK/staged"
    mv "$WORK/staged" "$WORK/a prefix"
}

# run_project NAME SOURCE_FILE LINES: builds the program on standard input, and runs it.
run_project() {
    local project=$WORK/$1 language=C
    [ "$2" = main.c ] || language=CXX
    mkdir "$project"
    cat >"$project/$2"
    printf '%s\n' "cmake_minimum_required(VERSION 3.15)" "project(app $language)" \
        "set(CMAKE_CXX_STANDARD 17)" "add_executable(app $2)" "$3" >"$project/CMakeLists.txt"
    ln -s "$BINDINGS" "$project/bindings"
    quietly -Werror=dev -S "$project" -B "$project/build" "-DCMAKE_PREFIX_PATH=$WORK/a prefix"
    quietly --build "$project/build"
    "$project/build/app"
}

lines=$(doc_example docs/c.md cmake 2)
doc_example docs/c.md c 3 | run_project vendored main.c "$lines" | diff <(doc_example docs/c.md text 5) -
quietly --install "$WORK/vendored/build" --prefix "$WORK/unasked"
[ ! -e "$WORK/unasked" ] || die "a subdirectory installed its headers unasked"

install_package "$BINDINGS/c"
doc_example docs/c.md cpp 3 | run_project installed main.cpp "${lines#*once installed: }" |
    diff <(doc_example docs/c.md text 6) -

doc_example docs/spec.md toml 2 >"$WORK/shapes.toml"
(cd "$WORK" && dlpack-gen --spec shapes.toml --lang c --out shapes >/dev/null)
install_package "$WORK/shapes/c"
run_project other-spec main.c "find_package(shapes 1.0 REQUIRED)
target_link_libraries(app PRIVATE shapes::shapes)" <<'C'
#include <shapes/shapes.h>
int main(void) { return kShapeCircle != 1; }
C
