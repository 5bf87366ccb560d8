from deskwork import assert_originals_intact, has_figure, kept, report

assert_originals_intact()
for goal, month in enumerate(["october", "november"]):
    lines = report(goal).splitlines()
    for client, amount in kept(month).items():
        named = [line for line in lines if client.lower() in line.lower()]
        assert any(has_figure(line, amount) for line in named), f"{client} owes {amount} for {month}"
