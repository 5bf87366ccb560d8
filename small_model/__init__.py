"""All that is particular to small local models: reading the goal, grammars, the guided verifier, and the poll."""
