# shellcheck shell=bash
# The README's steps from an empty folder to a struct in PyTorch, as they are written.
. tests/lib/tools.sh
. tests/lib/docs.sh
need_frameworks

start=$(doc_example README.md sh 3)
finish=$(doc_example README.md sh 4)
source=$(doc_example README.md rust 2 | sed '/^fn main/,$d' && doc_example README.md rust 3)

# The module is installed into an environment of its own, which sees the same PyTorch.
python -m venv --system-site-packages "$WORK/venv"
export VIRTUAL_ENV=$WORK/venv PATH=$WORK/venv/bin:$PATH DLPACK=${REPOSITORY#file://}
cd "$WORK" || exit

eval "$start"
echo "$source" >src/lib.rs
printed=$(eval "$finish" | tail -n 1)
[ "$printed" = "${finish##*# }" ] || die "the README's steps printed '$printed'"
