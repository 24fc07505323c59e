"""`python -m rbfhand` is the `rbfhand` command."""

from rbfhand.cli.main import main

if __name__ == "__main__":
    main()
