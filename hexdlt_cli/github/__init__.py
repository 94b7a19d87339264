"""The GitHub Action. `action.yml` installs hexdlt, and runs the command in `action.py`."""
