"""Which addresses stay on this machine. Only those may be sent a key in clear text unasked."""

import re
from ipaddress import ip_address
from typing import Final

# Options for a gRPC channel that no proxy variable can divert. gRPC obeys them even for loopback.
NO_PROXY: Final = (("grpc.enable_http_proxy", 0), ("grpc.address_http_proxy_enabled_addresses", ""))

# A target with a DNS server of its own, or with several addresses, does not fit.
_ONE_HOST: Final = re.compile(r"(?:dns:(?:///)?|ipv[46]:)?(?:\[([^]]+)\]|([^:]+))(?::[0-9]+)?")


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def is_local(target: str) -> bool:
    """`target` is a gRPC channel's: HOST:PORT, or a URI such as dns:///HOST:PORT or unix:PATH."""
    if target.startswith(("unix:", "unix-abstract:")):
        return True
    found = _ONE_HOST.fullmatch(target)
    return found is not None and is_loopback(found[1] or found[2])
