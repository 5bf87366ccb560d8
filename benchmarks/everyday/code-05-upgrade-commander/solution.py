"""Installs version 12 and follows its changes to imports, options and action arguments."""

from repositories import replace, run

run("npm", "install", "commander@12.1.0", "--prefer-offline", "--no-audit", "--no-fund")
replace("cli.js", "const program =", "const { program } =")
replace("cli.js", "program.delimiter", "program.opts().delimiter")
replace("commands/pick.js", "column, cmd)", "column, options, cmd)")
replace("commands/pick.js", "cmd.unique", "options.unique")
replace("commands/pick.js", "cmd.output", "options.output")
replace("commands/pick.js", "parent.quiet", "parent.opts().quiet")
print("Upgraded to commander 12.1.0.")
