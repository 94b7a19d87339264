"""An OpenMetadata server, as the catalog and as the place to publish."""
