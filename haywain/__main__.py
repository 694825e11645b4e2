from haywain.app.cli import main

main(prog_name="haywain")
