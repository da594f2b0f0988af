"""The classes of object that are looked for, and the words that describe them."""
