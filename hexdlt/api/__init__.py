"""`Lineage`, the public Python interface, and the loading behind it."""
