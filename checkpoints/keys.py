"""The journal's keys. They are stored format: a thread that a released version paused looks for these very texts.

A step's own key holds its main outcome: the planner's reply, a tool's result or a subordinate's report.
"""

# What the user said.
answer = "answer:{pending}".format
approved = "approved:{action}".format
plan_approved = "plan-approved:{goal}".format
interrupt = "{step}:interrupt:{number}".format
compact_after = "compact-after:{message}".format
attachment = "{step}:attachment:{name}".format
resumed_by = "resumed-by:{run}".format
schedule = "{step}:schedule".format

# The thread's own records.
seconds = "seconds:{goal}".format
set_by_parent = "set-by-parent:{message}".format
sent_by = "sent-by:{task}:{message}".format
forked_from = "forked-from"
notified = "notified:{updated!r}".format
reports = "reports:{goal}".format
packages = "packages:{goal}".format
instructions = "instructions:{goal}:{agent}:{file}".format
dearest_call = "dearest-call:{model}".format
summary = "{step}:summary".format
longer_summary = "{step}:longer-summary".format
learning = "{step}:learning".format
subordinate = "{step}:agent".format
conversation = "conversation:{step}".format

# The verifier's work.
messages_before_verdict = "{step}:letters".format
messages_after_verdict = "{step}:late".format
worth_verifying = "{step}:worth".format
changed_tests = "{step}:altered".format
check = "{step}:check:{number}".format
check_with_original_tests = "{step}:original:{number}".format
review_reply = "{step}:examine:{number}".format
review_call = "{step}:{call}".format
check_with_build_repair = "{step}:repaired:{number}".format
criteria = "criteria:{goal}:{words}".format
criteria_reply = "{step}:criteria".format
review_round = "round:{goal}:{message}:{number}".format
outside_work = "outside-work:{message}".format
test_edit = "test-edit:{goal}:{path}".format

# A small model's reading of a goal, and its attempts.
task = "task:{goal}:{words}".format
attempt_reply = "{step}:attempt:{number}".format
attempt_trial = "{step}:attempt:{number}:tried".format
poll = "poll:{reply}".format
