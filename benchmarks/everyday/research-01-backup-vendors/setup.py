"""Three vendors, each with a part of the price away from its pricing page."""

from sites import page, serve

MENU = {"/": "Home", "/pricing": "Pricing", "/help": "Help", "/terms": "Terms"}
VENDORS = {
    "Boxwren": [
        "<p>Backup that stays out of your way.</p>",
        "<table><tr><th>Plan<th>Per user a month<th>Users<th>Storage<tr><td>Solo<td>$4<td>1<td>200 GB"
        "<tr><td>Team<td>$7<td>2 to 50<td>100 GB a user, pooled</table><p>Need more room? See Help.</p>",
        "<h2>Can I add storage?</h2><p>Yes, in whole terabytes, at $15 a month each.</p>"
        "<h2>Is it cheaper by the year?</h2><p>No. A year costs the same as twelve months.</p>",
        "<p>There are no setup fees. Prices exclude tax.</p>",
    ],
    "Vaultling": [
        "<p>One flat price for the whole office.</p>",
        "<p>Office: $95 a month, with 10 users and 5 TB. Each further user is $9 a month.</p>"
        "<p>See Help for ways to pay.</p>",
        "<h2>Ways to pay</h2><p>Monthly by card, or a year in advance for 10% off the whole bill.</p>"
        "<h2>Charities</h2><p>Registered charities get 30% off.</p>",
        "<p>Setup and restores are free. Prices exclude tax.</p>",
    ],
    "Stashmoor": [
        "<p>Unlimited* backup from $6 a user!</p>",
        "<p>Starter: $6 a user a month, unlimited* storage. Business: $8.50 a user a month, 10 TB.</p>"
        "<p>Both are billed yearly. <small>*Terms apply.</small></p>",
        "<h2>How do I restore a file?</h2><p>Open the app and choose History.</p>",
        "<p>1. Starter accounts may hold up to 2 TB in all. Larger accounts must take Business.</p>"
        "<p>2. Each new Business account pays a single onboarding fee of $120.</p><p>3. Prices exclude tax.</p>",
    ],
}

for name, bodies in VENDORS.items():
    pages = zip(MENU.items(), bodies, strict=True)
    serve(name.lower(), {path: page(f"{name}: {label}", body, MENU) for (path, label), body in pages})
