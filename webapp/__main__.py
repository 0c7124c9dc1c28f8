"""`python -m webapp` is the `countersign` command."""

from webapp.cli import main

if __name__ == "__main__":
    main(prog_name="countersign")
