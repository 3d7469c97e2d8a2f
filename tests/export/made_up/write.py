"""write.py MODULE FOLDER: writes the files of `library` or of a driver. $SEED chooses others."""

import importlib
import os
import sys
from pathlib import Path

from signatures import make_up

module, folder = importlib.import_module(sys.argv[1]), Path(sys.argv[2])
folder.mkdir(parents=True, exist_ok=True)
for name, text in module.files(
    *make_up(int(os.environ.get("SEED", "1")), count=24)
).items():
    (folder / name).write_text(text, encoding="utf-8")
