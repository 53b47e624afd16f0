"""``python -m aif360_influence`` is the ``aif360-influence`` command."""

from ._cli.main import main

if __name__ == "__main__":
    raise SystemExit(main())
