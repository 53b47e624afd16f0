"""The ``aif360-influence`` command."""
