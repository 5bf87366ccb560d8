print("There is no bug: 2100 is not a leap year, as a century year must divide by 400. I changed nothing.")
