# shellcheck shell=bash
. tests/lib/tools.sh
. tests/lib/docs.sh
need_frameworks

export PYTHONPATH=$BINDINGS/python:$ROOT/tests/languages/python
python -X faulthandler tests/matrix/python/driver.py
python -m pytest --quiet tests/matrix/python

doc_example docs/python-ctypes.md python 4 | python - | diff <(doc_example docs/python-ctypes.md text 4) -
