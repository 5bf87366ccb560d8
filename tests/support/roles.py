"""Scripts for a whole tree of agents."""

from scripted import call, in_turn


def is_verifier(asked):
    return "verdict" in asked.tools


def is_subordinate(asked):
    return "brief from a superior" in asked.texts[0]


def respond(text="Done."):
    return call("response", text=text)


def delegate(message, **arguments):
    return call("call_subordinate", message=message, **{"reset": True} | arguments)


def verdict(outcome, reason="I looked.", observation="1", **more):
    """Rules on the one criterion that the scripted server lists by default, by the first observation."""
    met = {"accepted": "yes", "rejected": "no", "impossible": "no"}.get(outcome, "unknown")
    findings = [{"number": 1, "met": met, "observation": observation}]
    return call("verdict", outcome=outcome, reason=reason, **{"criteria": findings} | more)


def criteria(*texts, settled_by="looking", **findings):
    """A script for `server.criteria`."""
    return in_turn(call("criteria", criteria=[{"text": text, "settled_by": settled_by} for text in texts], **findings))


def cast(root, verifier=None, **subordinates):
    """Each role has a list of replies, or a function. A subordinate is known by a word in its first brief."""

    def play(role, asked):
        return role(asked) if callable(role) else in_turn(*role)(asked)

    def script(asked):
        if is_verifier(asked):
            return play(verifier, asked)
        if not is_subordinate(asked):
            return play(root, asked)
        brief = asked.texts[1].partition("<context>")[0]
        return play(next(role for word, role in subordinates.items() if word in brief), asked)

    return script


def by_goal(**goals):
    """For a thread of many goals: the replies to the latest one that holds a key as a word, in order."""

    def script(asked):
        roles = [message["role"] for message in asked["messages"]]
        for place, text in reversed(list(enumerate(asked.texts))):
            words = text.partition("<context>")[0].split() if roles[place] == "user" else []
            if key := next((key for key in goals if key in words), None):
                reply = goals[key][min(roles[place:].count("assistant"), len(goals[key]) - 1)]
                return reply(asked) if callable(reply) else reply
        return respond("I have no script for that.")

    return script
