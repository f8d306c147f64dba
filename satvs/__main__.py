from satvs.cli.process import main

main()
