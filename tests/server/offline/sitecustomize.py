"""On PYTHONPATH, this keeps a server from reaching out, and notes each try in $REACHED."""

import os
import sys
from pathlib import Path


def note(what):
    with Path(os.environ["REACHED"]).open("a") as file:
        print(what, file=file)


def forbid(event, arguments):
    if event in ("socket.connect", "socket.sendto", "http.client.connect"):
        note(event)
        raise OSError("no connections in this test")


sys.addaudithook(forbid)

from streamlit import net_util  # noqa: E402

net_util.get_external_ip = lambda: note("get_external_ip")
net_util.get_internal_ip = lambda: note("get_internal_ip")
