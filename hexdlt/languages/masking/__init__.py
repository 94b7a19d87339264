"""Masks the secrets in source before it is stored. Only literals and comments change, so lineage does not."""
