"""Parsing an English question into a query, with a lexicon, a grammar and its rules' meanings."""
