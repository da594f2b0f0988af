"""The meaning of each grammar rule.

A rule has a method of the same name. The method takes the meanings of the rule's parts and returns
the meaning of the whole, or raises InvalidReadingError to reject that reading.
"""
