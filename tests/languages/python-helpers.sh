# shellcheck shell=bash
# The Python helpers, with NumPy. The matrix suite has PyTorch and JAX.
. tests/lib/tools.sh
. tests/lib/docs.sh
need_c
need_python
need_bindings

export PYTHONPATH=$BINDINGS/python:$ROOT/tests/languages/python
python -m pytest --quiet -W error tests/languages/python

mkdir -p target/python-helpers
doc_example docs/python-ctypes.md python 3 >target/python-helpers/example.py
python -W error target/python-helpers/example.py | diff <(doc_example docs/python-ctypes.md text 3) -

need_free_threaded
python -m pytest --quiet -W error tests/languages/python/test_{ownership,process}.py
