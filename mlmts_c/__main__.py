import sys

from mlmts_c.cli import program

sys.exit(program())
