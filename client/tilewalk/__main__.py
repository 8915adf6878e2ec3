from tilewalk.cli import main

main()
