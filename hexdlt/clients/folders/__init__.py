"""Reads Hex exports, asset bundles and loose pipeline files from disk, or from a Git revision."""
