"""Lets `python -m lsgctl` run the command line."""

from lsgctl.cli import main

main()
