"""Clients for a vision-language model that runs behind a server or in this process."""
