from queueadmin.cli.main import main

main()
