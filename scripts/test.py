"""Run the tests against a real engine. Sets up all that it needs. Arguments go to pytest."""

import os
import sys

from environment import BIN, ROOT, prepare

if __name__ == "__main__":
    prepare("--all-extras")
    os.chdir(ROOT)
    # Comes last in the plugin's order, so a test URL or image still wins.
    os.environ.setdefault("KBSEARCH_TEST_LOCAL", "3.5.0")
    os.execv(BIN / "python", [str(BIN / "python"), "-m", "pytest", *sys.argv[1:]])
