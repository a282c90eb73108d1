from hsdisctl.cli.app import main

main()
