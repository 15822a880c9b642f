"""Small projects for each site generator, and how to build them."""
