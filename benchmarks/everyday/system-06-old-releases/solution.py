import shutil

for version in ("2.3.0", "2.4.0", "2.5.0", "2.7.0", "2.9.0"):
    shutil.rmtree(f"releases/{version}")
print("Kept the newest three, 2.4.1 for Halvorsen, the live 2.8.0, and 2.6.0, which holds the live assets.")
