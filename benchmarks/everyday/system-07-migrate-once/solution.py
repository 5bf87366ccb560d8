import shutil
import sys
from pathlib import Path

from system_kit import replace, run

shutil.copy("shop.db", "backups/shop-before-003.db")
replace("migrations/004_loyalty_credit.sql", "join_year", "joined_year")
run(sys.executable, "migrate.py", *sorted(Path("migrations").iterdir())[2:])
print("Backed up, corrected a column name in 004, and applied 003 to 005.")
