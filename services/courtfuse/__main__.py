"""`python -m courtfuse`, which is how a runner starts its services."""

from courtfuse.cli.main import main

if __name__ == "__main__":
    main()
