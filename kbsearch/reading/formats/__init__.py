"""A module for each kind of file, and the helpers named after it. `registry` lists them."""
