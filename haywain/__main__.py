from haywain.cli import main

main(prog_name="haywain")
