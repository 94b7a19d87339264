"""Plain text handling that every reader shares."""
