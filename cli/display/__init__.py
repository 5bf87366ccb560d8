"""Draws a thread's events in a terminal, for the chat, `run` and `show`."""
