"""From English to a query: a lexicon, a grammar, and the meaning of each of its rules."""
