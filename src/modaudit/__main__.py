from modaudit.cli import run

run()
