"""usage: caller.py UID

Run as a job under `jobdoctor run`, in a network namespace that holds only that job. As that user,
it calls each of the job's sockets, offers news, and prints what it gets back.
"""

import json
import os
import socket
import sys
import zlib
from pathlib import Path

rows = [line.split() for line in Path("/proc/net/unix").read_text().splitlines()]
LISTENS = "00010000"
listeners = {row[7][1:]: int(row[4]) for row in rows if row[3] == LISTENS}
(token,) = [name.split("-")[-1] for name in listeners if name.startswith("jobdoctor-run-")]
news = {"sender": "s", "host": "h", "gaps": [{"what": "news from the caller", "why": ""}]}
frame = f"@jobdoctor {token} s = {zlib.compress(json.dumps(news).encode()).hex()}\n".encode()

os.setuid(int(sys.argv[1]))
for name, kind in listeners.items():
    with socket.socket(socket.AF_UNIX, kind) as connection:
        connection.connect("\0" + name)
        try:
            connection.sendall(frame)
            connection.shutdown(socket.SHUT_WR)
            print(name, connection.recv(4096))
        except ConnectionError:
            print(name, b"")
