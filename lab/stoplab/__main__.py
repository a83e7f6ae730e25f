from stoplab.cli.main import main

main()
