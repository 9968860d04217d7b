"""Runs each line of input as a statement, with default settings. Prints "ok" and the first value, or "error" and why."""

import sys

import trino

connection = trino.dbapi.connect(sys.argv[1], user="lab")
for line in sys.stdin:
    try:
        cursor = connection.cursor()
        cursor.execute(line.strip(), [7] if "?" in line else None)
        print("ok", cursor.fetchall()[0][0], flush=True)
    except Exception as error:
        print("error", repr(error), flush=True)
