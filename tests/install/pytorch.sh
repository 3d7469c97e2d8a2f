# shellcheck shell=bash
# The manual's steps from an empty folder to a PyO3 module's tensor in PyTorch, as they are written.
. tests/lib/tools.sh
. tests/lib/docs.sh
need_frameworks

start=$(doc_example docs/python.md sh 1)
finish=$(doc_example docs/python.md sh 2)
source=$(doc_example docs/python.md rust 1)

# The module is installed into an environment of its own, which sees the same PyTorch.
python -m venv --system-site-packages "$WORK/venv"
export VIRTUAL_ENV=$WORK/venv PATH=$WORK/venv/bin:$PATH DLPACK=${REPOSITORY#file://}
cd "$WORK" || exit

eval "$start"
echo "$source" >src/lib.rs
printed=$(eval "$finish" | tail -n 1)
[ "$printed" = "${finish##*# }" ] || die "the manual's steps printed '$printed'"
