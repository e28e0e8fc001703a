import sys

from mlmts_c.cli import main

sys.exit(main())
