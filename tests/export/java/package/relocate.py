"""
relocate.py OUT JAR...: merges jars, and moves the packages `dlpack` and `wav`.

As in Maven Shade, every path and every string that starts with such a name changes too.
The new names are as long as the old, so nothing in a class file moves.
"""

import re
import sys
import zipfile

MOVED = {b"dlpack": b"shaded", b"wav": b"vaw"}
NAME = re.compile(rb"^(dlpack|wav)")
# A string in the constant pool follows the tag 1 and two bytes of length.
IN_CLASS = re.compile(rb"(?:(?<=\x01[\x00-\x0f].)|(?<=L))(dlpack|wav)", re.DOTALL)


def moved(pattern, data):
    return pattern.sub(lambda found: MOVED[found[1]], data)


with zipfile.ZipFile(sys.argv[1], "w") as out:
    for jar in map(zipfile.ZipFile, sys.argv[2:]):
        for name in jar.namelist():
            if name.startswith(("dlpack/", "wav/")):
                data = jar.read(name)
                data = moved(IN_CLASS, data) if name.endswith(".class") else data
                out.writestr(moved(NAME, name.encode()).decode(), data)
