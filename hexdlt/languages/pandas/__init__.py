"""A model of pandas that tracks where each column comes from, without running the code or seeing any data."""
