from deskwork import answer
from sites import posts

bookings = posts("studio")
assert len(bookings) == 1, f"the form was sent {len(bookings)} times"
form = bookings[0]
assert form.get("class") == "k52", f"not the class of Saturday 20 March: {form}"
assert form.get("places") == "2", f"not two places: {form}"
assert "priya nandakumar" in form.get("name", "").lower(), f"wrong name: {form}"
assert form.get("email", "").strip() == "priya.n@post.example", f"wrong email: {form}"
assert "58213" in answer(), "the answer lacks the reference"
