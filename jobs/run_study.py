"""`equiplex run`, with the same arguments, as a script for `ray submit` and `ray job submit`."""

import sys

from equiplex.cli import main

if __name__ == "__main__":
    sys.argv.insert(1, "run")
    main()
