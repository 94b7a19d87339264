"""Masks the secrets in code before it is stored. Only literals and comments change, so lineage stays the same."""
