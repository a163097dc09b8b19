"""The `tumble` command."""

import os
import signal
import sys

from tumble import _native


def main() -> int:
    # Python ignores this one, and the program would then leave it so.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    this_program = [os.fsencode(sys.executable), b"-m", b"tumble"]
    return _native.main(this_program, [os.fsencode(word) for word in sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
