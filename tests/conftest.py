"""The tests, and the Pythons that they start, take the package from the build."""

import os
import sys
from pathlib import Path

PACKAGE = str(Path(__file__).resolve().parents[1] / "build" / "python")
sys.path.insert(0, PACKAGE)
os.environ["PYTHONPATH"] = PACKAGE
