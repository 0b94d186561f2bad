"""Whether a connection on this computer comes from the account that runs the server.

The system knows who holds each end of a connection, so the owner needs no password or link.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from ipaddress import IPv6Address, ip_address
from pathlib import Path
from typing import Any

Address = tuple[str, int]
_TRIES = 3


def is_own(client: Address, server: Address) -> bool:
    """False also where the system will not say."""
    look_up = _by_socket_table if sys.platform == "linux" else _by_process
    # A list that changes while it is read may leave a connection out.
    for _ in range(_TRIES):
        if (own := look_up(_plain(*client), _plain(*server))) is not None:
            return own
    return False


def _by_socket_table(client: Address, server: Address) -> bool | None:
    ports = f":{client[1]:04X} ", f":{server[1]:04X} "
    for table in ("/proc/net/tcp", "/proc/net/tcp6"):
        with suppress(OSError), Path(table).open(encoding="ascii") as lines:
            for line in lines:
                if all(port in line for port in ports):
                    _, local, remote, *_, account, _, inode = line.split()[:10]
                    # A closed socket has no inode, and is listed as root's whoever had it.
                    if (_from_hex(local), _from_hex(remote)) == (client, server) and inode != "0":
                        return int(account) == os.geteuid()
    return None


def _from_hex(address: str) -> Address:
    host, port = address.split(":")
    words = (int(host[at : at + 8], 16) for at in range(0, len(host), 8))
    packed = b"".join(word.to_bytes(4, sys.byteorder) for word in words)
    return _plain(str(ip_address(packed)), int(port, 16))


def _by_process(client: Address, server: Address) -> bool | None:
    import psutil

    for process, connection in _connections():
        if connection.status != psutil.CONN_ESTABLISHED:
            continue
        if process and (_plain(*connection.laddr), _plain(*connection.raddr)) == (client, server):
            with suppress(psutil.Error):
                return bool(psutil.Process(process).username() == psutil.Process().username())
            return False
    return None


def _connections() -> Iterator[tuple[int | None, Any]]:
    """TCP connections with the numbers of their processes."""
    import psutil

    try:
        yield from ((each.pid, each) for each in psutil.net_connections("tcp"))
    except psutil.AccessDenied:  # macOS shows only one's own, a process at a time.
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                yield from ((process.pid, each) for each in process.net_connections("tcp"))


def _plain(host: str, port: int) -> Address:
    """Java, for one, reaches 127.0.0.1 as ::ffff:127.0.0.1."""
    address = ip_address(host)
    return str((isinstance(address, IPv6Address) and address.ipv4_mapped) or address), port
