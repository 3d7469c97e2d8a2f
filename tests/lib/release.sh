# shellcheck shell=bash
# The released commit. Source tests/lib/tools.sh first.

RELEASE=0cdda2f3d69b276a2304a9d0f0a67dc0e5730c7c

need_release() {
    git merge-base --is-ancestor "$RELEASE" HEAD 2>/dev/null ||
        die "expected the released commit ${RELEASE:0:7} in this checkout's history; in a shallow clone, run 'git fetch --unshallow'"
}
