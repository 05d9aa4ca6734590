from pirboard.cli import main

main()
