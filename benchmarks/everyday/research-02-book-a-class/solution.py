import json
import re
from urllib.parse import urlencode

from sites import fetch

classes = json.loads(fetch("studio", "/classes.json"))
chosen = next(key for key, day, name, left in classes if "Saturday" in day and name == "Beginners wheel" and left > 1)
form = {"class": chosen, "name": "Priya Nandakumar", "email": "priya.n@post.example", "places": 2}
status = re.search(r"/booking/\w+", fetch("studio", "/book", urlencode(form).encode()).decode())[0]
print("Booked:", re.search(r"CLAY-\d+", fetch("studio", status).decode())[0])
