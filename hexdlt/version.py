"""Apart from the package's `__init__`, which imports from the top floor."""

__version__ = "0.3.0"
