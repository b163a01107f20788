"""Run the command line as ``python -m fracspan``."""

import sys

from fracspan._cli import main

if __name__ == "__main__":
    sys.exit(main())
