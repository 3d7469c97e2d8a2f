# shellcheck shell=bash
# The README's library from an empty folder, and then the example's steps to all five languages.
. tests/lib/tools.sh
. tests/lib/docs.sh
. tests/lib/dotnet.sh
need_python
need_c
need_cmake
need_dotnet
need_java
export DOTNET_TieredCompilation=0 MSBUILDDISABLENODEREUSE=1 UseSharedCompilation=false
export JAVA_TOOL_OPTIONS="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"

example=$ROOT/examples/geom
expected=$(doc_example "$example/README.md" text)
diff <(doc_example README.md rust 1) "$example/src/lib.rs" || die "the README's library is not the example's"

# The wheel is installed into an environment of its own.
python -m venv "$WORK/venv"
export VIRTUAL_ENV=$WORK/venv PATH=$WORK/venv/bin:$PATH DLPACK=${REPOSITORY#file://}
unset CARGO_TARGET_DIR
nuget_feed "$WORK"
cd "$WORK" || exit

eval "$(doc_example "$ROOT/README.md" sh 2)"
doc_example "$ROOT/README.md" rust 1 >src/lib.rs
steps=$(doc_example "$ROOT/README.md" sh 3)
printed=$(bash -euc "$steps" | tail -n 1)
[ "$printed" = "${steps##*# }" ] || die "the README's steps printed '$printed'"

# prints BLOCK COUNT: that block of the example's steps must end by printing the answer so many times.
prints() {
    local printed
    printed=$(bash -euc "$(doc_example "$example/README.md" sh "$1")")
    [ "$(tail -n "$2" <<<"$printed" | uniq)" = "$expected" ] || die "block $1 of the example printed: $printed"
}

cp -R "$example/callers" .
mypy --strict --no-error-summary --python-executable "$WORK/venv/bin/python" callers/main.py
prints 1 1
prints 2 1
prints 3 1
prints 4 2
