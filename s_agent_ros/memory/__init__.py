"""The map (Scene Memory), the log of questions (Agent Memory), and the file that stores both."""
