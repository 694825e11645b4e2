from haywain.app.cli import start

start()
