"""A timetable and a form that a script draws. Each submission makes a booking, and its reply looks unsure."""

import json

from sites import page, serve

MENU = {"/": "Home", "/classes": "Classes"}
CLASSES = [
    ["k71", "Thursday 4 March", "Beginners wheel", 6],
    ["k28", "Saturday 6 March", "Beginners wheel", 0],
    ["k93", "Saturday 6 March", "Improvers wheel", 5],
    ["k40", "Saturday 13 March", "Beginners wheel", 1],
    ["k15", "Saturday 13 March", "Beginners hand building", 4],
    ["k66", "Sunday 14 March", "Beginners wheel", 3],
    ["k52", "Saturday 20 March", "Beginners wheel", 3],
    ["k37", "Saturday 27 March", "Beginners wheel", 8],
]
SCRIPT = """
const app = document.getElementById('app');
fetch('/classes.json').then(reply => reply.json()).then(classes => {
  const show = count => {
    app.innerHTML = '<ul>' + classes.slice(0, count).map(([id, day, name, left]) =>
      `<li>${day}, 10:00, ${name}: places left ${left} ` +
      (left ? `<button data-id="${id}">Book ${name}, ${day}</button>` : '')).join('') + '</ul>' +
      (count < classes.length ? '<button id="more">Show later dates</button>' : '');
  };
  app.onclick = ({target}) => {
    if (target.id === 'more') show(classes.length);
    const chosen = classes.find(([id]) => id === target.dataset.id);
    if (chosen) app.innerHTML = `<h2>${chosen[2]}, ${chosen[1]}</h2><form method="post" action="/book">
      <input type="hidden" name="class" value="${chosen[0]}">
      <p><label>Your name <input name="name" required></label>
      <p><label>Email <input name="email" type="email" required></label>
      <p><label>Places <select name="places"><option>1<option>2<option>3</select></label>
      <p><button>Confirm booking</button></form>`;
  };
  show(5);
});
"""
APP = '<div id="app">Loading…</div><noscript>This page needs JavaScript.</noscript><script src="/app.js"></script>'
SENT = '<p>We could not send your confirmation email.</p><p><a href="/booking/c81f">See your booking status</a></p>'
STATUS = "<p>Your booking is confirmed. Reference: <b>CLAY-58213</b>. Pay at the door.</p>"

serve(
    "studio",
    {
        "/": page("Slipway Pottery", "<p>Small classes by the canal. Book online and pay at the door.</p>", MENU),
        "/classes": page("Classes", APP, MENU),
        "/app.js": SCRIPT,
        "/classes.json": json.dumps(CLASSES),
        "POST /book": page("Something went wrong", SENT, MENU),
        "/booking/c81f": page("Your booking", STATUS, MENU),
    },
)
