#!/usr/bin/env python3
from pirboard.cli import main

if __name__ == "__main__":
    main()
