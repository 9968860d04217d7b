"""Runs each line of input as a statement, with default settings.

Prints "ok" and the one value or the number of rows, or "error" and why. Over TLS it logs in, and trusts the file in $AUTHORITY.
"""

import os
import sys

import trino

login = {"auth": trino.auth.BasicAuthentication("lab", "password"), "verify": os.environ.get("AUTHORITY")}
connection = trino.dbapi.connect(sys.argv[1], user="lab", **(login if sys.argv[1].startswith("https:") else {}))
for line in sys.stdin:
    try:
        cursor = connection.cursor()
        cursor.execute(line.strip(), [7] if "?" in line else None)
        rows = cursor.fetchall()
        print("ok", rows[0][0] if len(rows) == 1 else f"{len(rows)} rows", flush=True)
    except Exception as error:
        print("error", repr(error), flush=True)
