"""Exports, bundles and loose pipeline files on disk."""
