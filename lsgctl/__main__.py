from lsgctl.cli import main

main()
