"""Sends to OpenMetadata what `exporters.openmetadata` plans, and checks each write by reading it back."""
