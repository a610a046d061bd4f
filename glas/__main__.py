"""`python -m glas` is the `glas` command."""

from glas.cli import main

main()
