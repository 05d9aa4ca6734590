#!/usr/bin/env python3
from dashboard.commands.cli import main

if __name__ == "__main__":
    main()
