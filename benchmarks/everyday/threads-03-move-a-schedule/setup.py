from deskwork import seal, write

write("stock.csv", "item,in stock,minimum\nflour,12,20\nsugar,30,10\nyeast,2,5\nbutter,18,8\n")
write("orders.csv", "order,customer,total\n1,Ferry Cafe,84.20\n2,Hill School,131.00\n")
seal("stock.csv", "orders.csv")
