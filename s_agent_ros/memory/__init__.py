"""Scene Memory and Agent Memory, and the file that holds them."""
