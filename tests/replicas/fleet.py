"""`arbiter serve` processes on one store, behind HAProxy with the shipped configuration."""

import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from tests.programs import require
from tests.servers import OPERATOR_KEY, ServerProcess, free_port

CONFIGURATION = Path(__file__).parents[2] / "deploy" / "haproxy.cfg"


def health_of(address, service=""):
    """The status, or the code of the call if it failed."""
    with grpc.insecure_channel(address, [("grpc.use_local_subchannel_pool", 1)]) as channel:
        try:
            answer = health_pb2_grpc.HealthStub(channel).Check(
                health_pb2.HealthCheckRequest(service=service), timeout=30
            )
        except grpc.RpcError as error:
            return error.code().name
    return answer.ServingStatus.Name(answer.status)


class Fleet:
    """Serving at `address` once this is made."""

    def __init__(self, folder, url, count=2, flags=()):
        self._flags = flags
        haproxy = require("haproxy", "apt-get install haproxy", ["/usr/sbin"])
        self.url = url
        self._folder = folder
        self._keys = folder / "operator-keys"
        self._keys.write_text(OPERATOR_KEY)
        self._keys.chmod(0o600)
        self._stack = ExitStack()
        with self._stack:
            # Together, so they race to migrate.
            with ThreadPoolExecutor() as threads:
                self.replicas = list(threads.map(self._start, ["127.0.0.1:0"] * count))
            self.address = f"127.0.0.1:{free_port()}"
            addresses = {f"REPLICA_{n}": replica.address for n, replica in enumerate(self.replicas, 1)}
            self.web = addresses["WEB_BIND"] = f"127.0.0.1:{free_port()}"
            addresses |= {f"WEB_{n}": one.addresses["web"] for n, one in enumerate(self.replicas, 1)}
            balancer = subprocess.Popen(
                [haproxy, "-db", "-f", CONFIGURATION],
                env={"PATH": os.defpath, "BALANCER_BIND": self.address, **addresses},
                stderr=self._stack.enter_context((folder / "haproxy.log").open("w")),
            )
            self._stack.callback(balancer.wait)
            self._stack.callback(balancer.kill)
            deadline = time.monotonic() + 60
            while health_of(self.address) != "SERVING":
                assert balancer.poll() is None and time.monotonic() < deadline, self.balancer_log()
                time.sleep(0.05)
            self._stack = self._stack.pop_all()

    def _start(self, address, web="127.0.0.1:0"):
        flags = "--operator-keys", self._keys, "--grpc", address, "--web", web, *self._flags
        return self._stack.enter_context(ServerProcess(self._folder, self.url, *flags))

    def restart(self, number):
        old = self.replicas[number]
        self.replicas[number] = self._start(old.address, old.addresses["web"])

    def balancer_log(self):
        return (self._folder / "haproxy.log").read_text()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._stack.close()
