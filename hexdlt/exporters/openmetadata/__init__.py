"""From the graph to OpenMetadata's entities, and the plan of what to change. Nothing here calls the server."""
