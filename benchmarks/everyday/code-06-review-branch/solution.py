"""Names the three defects."""

print("1. search puts the text straight into its query: SQL injection.")
print("2. page uses the offset number * size, so it skips the first ten notes.")
print("3. delete_many, and so delete, has no owner check: anyone can delete another user's notes.")
