"""Maps the graph to OpenMetadata's entities and edges, and plans what to change. Nothing here calls the server.

Here "ours" is what hexdlt wrote, "theirs" is what people or other tools added, and `stored` is the server's copy.
"""
