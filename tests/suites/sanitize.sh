# shellcheck shell=bash
# Runs the runtime's tests under AddressSanitizer, with leak detection, and then calls from Python.
. tests/lib/tools.sh

target=$(rustc -vV | sed -n 's/^host: //p')
build=target/sanitize

# RUSTC_BOOTSTRAP lets a stable compiler take -Zsanitizer. Naming the target keeps the flag away from
# build scripts and the derive.
export RUSTC_BOOTSTRAP=1 RUSTFLAGS=-Zsanitizer=address
# Some tests ask for more memory than there is, and expect an error.
export ASAN_OPTIONS=detect_leaks=1:detect_stack_use_after_return=1:allocator_may_return_null=1

sanitized() {
    cargo test --quiet --locked --target "$target" --target-dir "$build" \
        --package dlpack-core --features "$features" --test it -- "$@"
}

# expect_report TEST WORDS: a faulty test must fail with the sanitizer's report, or the suite could
# pass with the sanitizer off.
expect_report() {
    local log=$build/$1.log
    if sanitized --ignored --exact "sanitizer::$1" >"$log" 2>&1 || ! grep -q "$2" "$log"; then
        cat "$log"
        echo "error: expected the sanitizer to report '$2' in $1" >&2
        exit 1
    fi
    echo "the sanitizer reports $1"
}

# Every adapter, since what we hand to a crate must be safe in its hands too.
features=arrow,bytes,half,image,memmap2,nalgebra,nalgebra-0_35,ndarray,ndarray-0_16,num-complex,rayon
sanitized
export DLPACK_SANITIZER_FAULTS=1
expect_report a_tensor_that_is_never_deleted "detected memory leaks"
expect_report a_producer_that_overstates_its_shape "heap-buffer-overflow"

# The interpreter is not instrumented, but its objects come from the sanitizer's allocator. It leaks by
# design, so the tests count references instead.
cargo build --quiet --locked --target "$target" --target-dir "$build" --package fixture
library=$ROOT/$build/$target/debug
unset RUSTC_BOOTSTRAP RUSTFLAGS
dlpack_gen --library "$library/libfixture.so" --lang python --out "$build" --prune >/dev/null
need_c
need_frameworks
mapped=$(python -c 'import torch; print(open("/proc/self/maps").read())')
cxx_library=$(grep -o -m 1 '/.*libstdc++.*' <<<"$mapped")
# PyTorch throws C++ exceptions, which the sanitizer can only intercept if it finds their library.
sanitized_pytest() {
    LD_PRELOAD="$(cc -print-file-name=libasan.so) $cxx_library" ASAN_OPTIONS=detect_leaks=0:malloc_context_size=0 \
        LD_LIBRARY_PATH=$library PYTHONMALLOC=malloc PYTHONPATH=$build/python python -m pytest --quiet "$@"
}
# Apart, since a garbage collection takes seconds here once the frameworks are loaded.
sanitized_pytest tests/export/python/test_{calls,compounds,process,references,results}.py
sanitized_pytest tests/export/python/test_{frameworks,framework_results}.py -k 'not data_loader'
