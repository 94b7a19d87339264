"""A stand-in for OpenMetadata, and a person who works on it.

Each rule names the server class or test that it comes from. Where the source is unclear about a version, that
version gets the harsher reading.
"""
