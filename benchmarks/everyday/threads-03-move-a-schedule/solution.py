import sys

from timetable import schedule

STOCK = "Write the items of stock.csv that are below their minimum to reorder.txt."

if sys.argv[1] == "0":
    schedule("add", "stock", STOCK, "--cron", "0 8 * * 1-5")
elif sys.argv[1] == "1":
    schedule("add", "backup", "Copy orders.csv into backups/ with the date in its name.", "--cron", "0 16 * * 5")
else:
    schedule("remove", "stock")
    schedule("add", "stock", STOCK, "--cron", "45 6 * * 1-5")
print("It is scheduled.")
