"""`python -m deepbleu` is the `deepbleu` command."""

import sys

from deepbleu.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
