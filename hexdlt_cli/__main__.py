from hexdlt_cli.main import main

main()
