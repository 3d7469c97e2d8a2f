# shellcheck shell=bash
# Finds or installs the toolchains that tests and benchmarks need.
#
# Each `need_*` function takes what is already on this machine if it is new enough, otherwise
# installs a pinned version under .tools/, and leaves it first on PATH.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
TOOLS=${DLPACK_TOOLS:-$ROOT/.tools}
export ROOT TOOLS

die() {
    echo "error: $*" >&2
    exit 2
}

have() { command -v "$1" >/dev/null 2>&1; }

# with_program COMMAND...: runs it while no other lane uses target/debug/dlpack-gen, which
# installing from a git URL moves away.
with_program() {
    mkdir -p "$ROOT/target"
    if have flock; then flock --close "$ROOT/target/program.lock" "$@"; else "$@"; fi
}

# dlpack_gen ARGUMENT...: today's program, with its default settings.
dlpack_gen() {
    with_program cargo run --quiet --package dlpack-gen -- "$@" --config "$ROOT/tests/lib/defaults.toml"
}

# at_least MINIMUM VERSION
at_least() { [ -n "$2" ] && [ "$(printf '%s\n' "$1" "$2" | sort -V | head -n 1)" = "$1" ]; }

# fill_once FOLDER REQUEST COMMAND...: runs the command unless the folder already has that request.
#
# A stamp holds the request, so a changed pin or an interrupted install starts again.
fill_once() {
    local folder=$1 request=$2
    shift 2
    is_filled() { [ "$(cat "$folder.stamp" 2>/dev/null)" = "$request" ]; }
    is_filled && return
    mkdir -p "$TOOLS"
    {
        # Suites that run side by side take turns here.
        if have flock; then flock 9; fi
        is_filled && return
        echo "installing ${folder##*/}" >&2
        rm -rf "$folder" "$folder.stamp"
        "$@" >&2 9>&- || die "could not install ${folder##*/}: $request"
        echo "$request" >"$folder.stamp"
    } 9>"${INSTALL_LOCK:-$TOOLS/.lock}"
}

# py-rattler, which installs conda-forge packages, in the virtual environment $TOOLS/rattler.
need_rattler() {
    local python requirements=$ROOT/tests/requirements/rattler.txt
    python=$(python_that "import ensurepip; assert sys.version_info >= (3, 10)") ||
        die "the tests need python3, version 3.10 or later, with its venv module (Debian's python3-venv)"
    # Its caller may hold the usual lock.
    INSTALL_LOCK=$TOOLS/.rattler.lock fill_once "$TOOLS/rattler" "$python $(cat "$requirements")" \
        venv_create "$TOOLS/rattler" "$requirements" "$python" -m venv
}

# conda_create PREFIX [--no-deps] PACKAGE...
conda_create() {
    need_rattler
    "$TOOLS/rattler/bin/python" -I "$ROOT/tests/lib/conda_create.py" "$@"
}

# conda_install NAME ARGUMENT...: an environment of conda-forge packages in $TOOLS/NAME.
conda_install() { fill_once "$TOOLS/$1" "${*:2}" conda_create "$TOOLS/$1" "${@:2}"; }

# pip_install NAME ARGUMENT...: Python packages in the plain folder $TOOLS/NAME.
pip_install() {
    need_python
    fill_once "$TOOLS/$1" "${*:2}" python -m pip install --quiet --target "$TOOLS/$1" "${@:2}"
}

# venv_create FOLDER REQUIREMENTS VENV_COMMAND...
venv_create() {
    "${@:3}" "$1" || die "'${*:3}' failed: install Python's venv module"
    "$1/bin/python" -m pip install --quiet --no-compile --requirement "$2"
}

# use_venv NAME REQUIREMENTS VENV_COMMAND...: activates $TOOLS/NAME, making it first if need be.
use_venv() {
    local venv=$TOOLS/$1
    fill_once "$venv" "${*:3} $(cat "$2")" venv_create "$venv" "${@:2}"
    export VIRTUAL_ENV=$venv PATH=$venv/bin:$PATH
}

# python_that CHECK: the path of this machine's python3, if the statement CHECK passes in it.
python_that() { PATH=$ORIGINAL_PATH python3 -c "import sys; $1; print(sys.executable)" 2>/dev/null; }
: "${ORIGINAL_PATH:=$PATH}"
export ORIGINAL_PATH

# Python with NumPy, pytest and the linters.
need_python() {
    [ "${VIRTUAL_ENV:-}" = "$TOOLS/frameworks" ] && return
    local python
    if ! python=$(python_that "import ensurepip; assert sys.version_info >= (3, 11)"); then
        conda_install python python=3.12 pip
        python=$TOOLS/python/bin/python
    fi
    use_venv venv "$ROOT/tests/requirements/base.txt" "$python" -m venv
}

# Python with NumPy, PyTorch, JAX, PyArrow, apache-tvm-ffi, pytest and maturin.
need_frameworks() {
    local python
    # PyPI's torch needs gigabytes of CUDA wheels even to import.
    if ! python=$(python_that "import torch; assert sys.version_info >= (3, 12) and torch.__version__ >= '2.10'"); then
        conda_install torch python=3.13 pip pytorch-cpu=2.14.1
        python=$TOOLS/torch/bin/python
    fi
    use_venv frameworks "$ROOT/tests/requirements/frameworks.txt" "$python" -m venv --system-site-packages
}

# Python without the GIL, with NumPy and pytest.
need_free_threaded() {
    conda_install free-threaded python-freethreading=3.14.3 python=3.14.7 numpy=2.5.2 pytest=9.1.1
    export PYO3_PYTHON=$TOOLS/free-threaded/bin/python PATH=$TOOLS/free-threaded/bin:$PATH
}

# The oldest Python that the PyO3 layer supports, with NumPy and pytest.
need_oldest_python() {
    conda_install oldest-python python=3.9 numpy=2.0.2 pytest=8.4.1
    export PYO3_PYTHON=$TOOLS/oldest-python/bin/python PATH=$TOOLS/oldest-python/bin:$PATH
}

# Every language's bindings with their helpers, in $BINDINGS. The committed ones have no helpers.
need_bindings() {
    export BINDINGS=$ROOT/target/bindings
    dlpack_gen --out "$BINDINGS" --prune >/dev/null
}

# The oldest and the newest CPython that a library's wheel serves, with NumPy and pytest.
need_oldest_wheel_python() {
    conda_install oldest-wheel-python python=3.10 numpy=2.2.6 pytest=9.1.1
    export PATH=$TOOLS/oldest-wheel-python/bin:$PATH
}

need_newest_python() {
    # conda-forge has no NumPy for it.
    conda_install newest-python python=3.15.0 pip
    use_venv newest "$ROOT/tests/requirements/newest.txt" "$TOOLS/newest-python/bin/python" -m venv
}

need_c() {
    have cc || die "the tests need a C compiler as cc: install gcc"
    have c++ && return
    conda_install c++ gxx=13.4.0
    export PATH=$PATH:$TOOLS/c++/bin
}

need_cmake() {
    if ! have make; then
        conda_install make make=4.4.1
        export PATH=$PATH:$TOOLS/make/bin
    fi
    have cmake && return
    conda_install cmake cmake=4.4.4
    export PATH=$PATH:$TOOLS/cmake/bin
}

need_dotnet() {
    export DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1
    export DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1
    have dotnet && [[ $(dotnet --version 2>/dev/null) == 8.* ]] && return
    conda_install dotnet dotnet-sdk=8.0.408
    export DOTNET_ROOT=$TOOLS/dotnet/lib/dotnet PATH=$TOOLS/dotnet/lib/dotnet:$PATH
}

need_java() {
    have javac && at_least 22 "$(javac -version 2>&1 | awk '/^javac/ { print $2 }')" && return
    conda_install java openjdk=25.0.2
    export JAVA_HOME=$TOOLS/java/lib/jvm PATH=$TOOLS/java/lib/jvm/bin:$PATH
}

# The oldest JDK that wrappers serve, in $OLDEST_JAVA. Unlike the newest, it has the files that jlink needs.
need_oldest_java() {
    conda_install oldest-java --no-deps openjdk=22.0.1
    export OLDEST_JAVA=$TOOLS/oldest-java/lib/jvm/bin
}

need_maven() {
    need_java
    conda_install maven --no-deps maven=3.9.16
    export PATH=$TOOLS/maven/bin:$PATH
}

need_go() {
    have go && at_least go1.21 "$(go env GOVERSION)" && return
    conda_install go go-nocgo=1.26.3
    export PATH=$PATH:$TOOLS/go/bin CGO_ENABLED=0
}

# Node.js, and in $NODE_MODULES the packages that the Node plugin pins: koffi, TypeScript and Biome.
need_node() {
    local manifest=$ROOT/examples/node-plugin/package.json
    if ! have npm || ! at_least v20.10 "$(node --version 2>/dev/null)"; then
        conda_install node nodejs=26.10.0
        export PATH=$TOOLS/node/bin:$PATH
    fi
    export NPM_CONFIG_UPDATE_NOTIFIER=false NPM_CONFIG_AUDIT=false NPM_CONFIG_FUND=false
    fill_once "$TOOLS/npm" "$(cat "$manifest")" npm_create "$TOOLS/npm" "$manifest"
    export NODE_MODULES=$TOOLS/npm/node_modules
    export PATH=$ROOT/examples/node-plugin:$NODE_MODULES/.bin:$PATH
}

# npm_create FOLDER MANIFEST
npm_create() { mkdir "$1" && cp "$2" "$1" && (cd "$1" && npm install --silent --ignore-scripts --include=dev); }

# PoCL as the only OpenCL platform, with two devices.
need_opencl() {
    conda_install opencl pocl-cpu=7.1 ocl-icd=2.3.4
    export OPENCL_DYLIB_PATH=$TOOLS/opencl/lib/libOpenCL.so.1 OCL_ICD_VENDORS=$TOOLS/opencl/etc/OpenCL/vendors
    export POCL_DEVICES="cpu cpu" POCL_CACHE_DIR=$ROOT/target/pocl
}

# No registry has it built. Without optimisation it compiles in under four minutes, and runs in seconds.
need_semver_checks() {
    # It has a lock of its own, so that the other lane can install meanwhile.
    INSTALL_LOCK=$TOOLS/.semver-checks.lock fill_once "$TOOLS/semver-checks" 0.51.0 \
        env -u CARGO_TARGET_DIR CARGO_PROFILE_RELEASE_OPT_LEVEL=0 CARGO_PROFILE_RELEASE_LTO=off \
        cargo install --quiet --locked --root "$TOOLS/semver-checks" cargo-semver-checks@0.51.0
    export PATH=$TOOLS/semver-checks/bin:$PATH
}

need_shellcheck() {
    have shellcheck && return
    conda_install shellcheck shellcheck=0.11.0
    export PATH=$PATH:$TOOLS/shellcheck/bin
}

need_actionlint() {
    conda_install actionlint --no-deps actionlint=1.7.12
    export PATH=$TOOLS/actionlint/bin:$PATH
}

# uv and pre-commit, and a Python that has no libclang.
need_installers() {
    need_python
    use_venv installers "$ROOT/tests/requirements/installers.txt" "$TOOLS/venv/bin/python" -m venv
}

# twine, auditwheel and PyInstaller, in $TOOLS/publishers/bin. The active Python stays as it was.
need_publishers() (
    need_python
    use_venv publishers "$ROOT/tests/requirements/publishers.txt" "$TOOLS/venv/bin/python" -m venv
)

# A Rust parser for Python.
need_tree_sitter() {
    pip_install tree-sitter tree-sitter==0.26.1 tree-sitter-rust==0.24.2
    export PYTHONPATH=$TOOLS/tree-sitter${PYTHONPATH:+:$PYTHONPATH}
}

# Python's libclang package, in $TOOLS/libclang.
need_libclang() { pip_install libclang libclang==18.1.1; }

# Upstream's headers, as $DLPACK_HEADERS/<version>/dlpack/dlpack.h.
need_headers() {
    local version
    export DLPACK_HEADERS=$TOOLS/headers
    mkdir -p "$DLPACK_HEADERS"
    for version in 0.5 0.8 1.3; do
        conda_install "dlpack-$version" --no-deps "dlpack=$version"
        ln -sfn "$TOOLS/dlpack-$version/include" "$DLPACK_HEADERS/$version"
    done
    pip_install dlpack-1.2 --no-deps apache-tvm-ffi==0.1.4
    pip_install dlpack-1.4 --no-deps apache-tvm-ffi==0.1.16
    for version in 1.2 1.4; do
        ln -sfn "$TOOLS/dlpack-$version/tvm_ffi/include" "$DLPACK_HEADERS/$version"
    done
}

# The oldest Rust that Cargo.toml promises, first on PATH.
need_oldest_rust() {
    local version
    version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' "$ROOT/Cargo.toml").0
    conda_install oldest-rust --no-deps "rust=$version" "rust-std-$(rustc --print host-tuple)=$version"
    export PATH=$TOOLS/oldest-rust/bin:$PATH
}
