"""Where site generators publish each file. A module for each generator, and `finding` to tell which one applies."""
