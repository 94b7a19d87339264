"""The kinds of source (Hex projects, DLT pipelines), one folder each, with their shared interfaces and registry.

Code outside these folders does not ask which kind a source is.
"""
