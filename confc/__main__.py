import sys

from confc.cli import main

sys.exit(main())
