from dashboard.commands.cli import main

main()
