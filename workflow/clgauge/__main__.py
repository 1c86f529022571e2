from clgauge.cli.app import main

main()
