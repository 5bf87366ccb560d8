from timesheet import make

make("october", 10, ["Okafor", "Lindqvist", "Marsh"], late=False)
