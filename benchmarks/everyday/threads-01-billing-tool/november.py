"""The next month has a new client, and an entry that runs past midnight."""

from timesheet import make

make("november", 11, ["Okafor", "Lindqvist", "Marsh", "Tanaka"], late=True)
