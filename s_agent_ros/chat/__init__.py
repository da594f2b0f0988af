"""Talking to a vision-language model, behind a server or in this process."""
