"""The image, Compose and Kubernetes files: valid, safe, and right about the server that they start."""

import asyncio
import json
import re
import shutil
import subprocess
import sys
import time
from contextlib import asynccontextmanager
from pathlib import Path
from types import SimpleNamespace

import grpc
import pytest
import yaml
from grpc_health.v1.health_pb2 import HealthCheckRequest
from grpc_health.v1.health_pb2_grpc import HealthStub

from arbiter.cli.serve.command import command as serve
from arbiter.server.assembly import GRACE_SECONDS
from tests.deploy.files import DEPLOY, ROOT, image_port, image_settings, read_yaml, stages, start_command
from tests.programs import require
from tests.rpc.web.callers import fetch
from tests.servers import OPERATOR_KEY, Client, eventually, free_port, refused

MANIFESTS = DEPLOY / "kubernetes/arbiter.yaml"
DEPLOYMENT, SERVICE, METRICS_SERVICE, BUDGET = yaml.safe_load_all(MANIFESTS.read_text())
POD = DEPLOYMENT["spec"]["template"]["spec"]
[CONTAINER] = POD["containers"]


def compose_config(folder):
    program = require("docker-compose", "micromamba install -c conda-forge docker-compose")
    command = [program, "--file", folder / "compose.yaml", "config", "--format", "json"]
    return subprocess.run(command, capture_output=True, text=True, env={"HOME": str(folder)})


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(DEPLOY, tmp_path / "deploy", ignore=shutil.ignore_patterns(".env", "secrets"))


@pytest.fixture
def compose(folder):
    subprocess.run([folder / "new-secrets.sh"], check=True)
    done = compose_config(folder)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


@asynccontextmanager
async def container(settings, folder):
    """The image's start command with only these variables, moved to 127.0.0.1. Gives a client, once ready."""
    assert {name for name in settings if "ARBITER" in name} <= {option.envvar for option in serve.params}
    loopback = {f"ARBITER_{port}": f"127.0.0.1:{free_port()}" for port in ("GRPC", "METRICS", "WEB")}
    variables = image_settings() | settings | loopback | {"PATH": str(Path(sys.executable).parent)}
    with subprocess.Popen(start_command(), env=variables, cwd=folder) as process:
        try:
            async with Client(variables["ARBITER_GRPC"]) as client:
                await HealthStub(client.channel).Check(HealthCheckRequest(), wait_for_ready=True, timeout=90)
                client.process, client.variables = process, variables
                yield client
        finally:
            process.kill()


def test_the_image_ends_as_a_numbered_user_with_only_the_installed_arbiter():
    _, final = stages()
    assert dict(final)["USER"] == "{runAsUser}:{runAsGroup}".format(**POD["securityContext"]) == "10001:10001"
    assert [value for step, value in final if step == "COPY"] == ["--from=build /opt/arbiter /opt/arbiter"]
    assert dict(final)["EXPOSE"] == f"{image_port('GRPC')} {image_port('WEB')} {image_port('METRICS')}"


def test_no_file_turns_keys_off():
    files = [DEPLOY / "Dockerfile", DEPLOY / "compose.yaml", MANIFESTS]
    assert not [file for file in files if "keyless" in file.read_text().lower()]


def test_the_image_trusts_no_network_and_each_stack_says_that_it_trusts_its_own():
    pod = {variable["name"]: variable.get("value") for variable in CONTAINER["env"]}
    replica = read_yaml("compose.yaml")["x-replica"]["environment"]
    trusts = [settings.get("ARBITER_TRUSTED_NETWORK") for settings in (image_settings(), replica, pod)]
    assert trusts == [None, "true", "true"]
    assert SERVICE["spec"].get("type", "ClusterIP") == "ClusterIP"


def test_compose_has_no_password_until_one_is_made(folder):
    done = compose_config(folder)
    assert done.returncode and "run deploy/new-secrets.sh" in done.stderr
    defaults = re.findall(r"PASSWORD: (?!\${\w+:\?)(.*)", (folder / "compose.yaml").read_text())
    assert defaults == []


def test_new_secrets_are_private_and_distinct_and_never_replaced(folder):
    def make():
        subprocess.run([folder / "new-secrets.sh"], check=True)
        return re.findall("[0-9a-f]{48}", (folder / ".env").read_text() + keys.read_text())

    keys = folder / "secrets/operator-keys"
    first = make()
    assert len(set(first)) == 3 and make() == first
    assert [path.stat().st_mode & 0o077 for path in (folder / ".env", keys.parent)] == [0, 0]


def test_compose_publishes_only_on_loopback_and_its_parts_find_each_other(compose):
    services = compose["services"]
    published = [port for service in services.values() for port in service.get("ports", [])]
    assert [port["host_ip"] for port in published] == ["127.0.0.1"] * 4
    mounts = [mount for service in services.values() for mount in service.get("volumes", [])]
    assert all(Path(mount["source"]).exists() for mount in mounts if mount["type"] == "bind")

    replicas = {name: service for name, service in services.items() if "build" in service}
    balancer = services["haproxy"]["environment"]
    assert [balancer["REPLICA_1"], balancer["REPLICA_2"]] == [
        f"{replica['networks']['default']['ipv4_address']}:{image_port('GRPC')}"
        for replica in replicas.values()
    ]
    assert balancer["BALANCER_BIND"].endswith(f":{services['haproxy']['ports'][0]['target']}")
    [job] = read_yaml("prometheus/prometheus.yml")["scrape_configs"]
    assert job["static_configs"] == [{"targets": [f"{name}:{image_port('METRICS')}" for name in replicas]}]
    [source] = read_yaml("grafana/datasources.yml")["datasources"]
    assert source["url"] == f"http://prometheus:{services['prometheus']['ports'][0]['target']}"
    [provider] = read_yaml("grafana/dashboards.yml")["providers"]
    assert f"{provider['options']['path']}/arbiter.json" in [mount["target"] for mount in mounts]


async def test_a_compose_replica_serves_with_its_settings_and_its_check_follows_the_store(
    compose, folder, postgres, postgres_url
):
    replica = compose["services"]["arbiter-1"]
    settings, keys = replica["environment"], Path(compose["secrets"]["operator-keys"]["file"])
    assert settings["PGPASSWORD"] == compose["services"]["postgres"]["environment"]["POSTGRES_PASSWORD"]
    assert settings["ARBITER_OPERATOR_KEYS"] == f"/run/secrets/{replica['secrets'][0]['source']}"
    place = postgres_url.partition("@")[2]
    store, moved = re.subn("postgres:5432/arbiter$", place, settings["ARBITER_STORE"])
    assert moved
    here = {"ARBITER_STORE": store, "PGPASSWORD": postgres.password, "ARBITER_OPERATOR_KEYS": str(keys)}

    async def check():
        process = await asyncio.create_subprocess_exec(
            *replica["healthcheck"]["test"][1:], env=server.variables
        )
        return await process.wait()

    async with container(settings | here, folder) as server:
        with refused("TOKEN_REQUIRED"):
            await server.create()
        await server.create(keys.read_text().strip())
        assert await check() == 0
        postgres.crash()
        await eventually(check)
        # Kubernetes must not restart a replica for its database's fault.
        assert await probe(server, "readiness") == 503
        assert await probe(server, "liveness") == await probe(server, "startup") == 200


async def probe(server, kind):
    asked = CONTAINER[f"{kind}Probe"]["httpGet"]
    assert {"name": asked["port"], "containerPort": image_port("METRICS")} in CONTAINER["ports"]
    metrics_port = SimpleNamespace(addresses={"web": server.variables["ARBITER_METRICS"]})
    reply = await fetch(metrics_port, asked["path"])
    assert reply.body.endswith(b"SERVING\n")
    return reply.status


async def test_a_pod_stops_being_ready_serves_on_and_exits_within_its_grace_period(tmp_path, store_url):
    (tmp_path / "keys").write_text(OPERATOR_KEY)
    settings = {variable["name"]: variable.get("value") for variable in CONTAINER["env"]}
    [mount, _], [volume, _] = CONTAINER["volumeMounts"], POD["volumes"]
    assert settings["ARBITER_OPERATOR_KEYS"] == f"{mount['mountPath']}/{volume['secret']['items'][0]['path']}"
    here = {"ARBITER_STORE": store_url, "ARBITER_OPERATOR_KEYS": str(tmp_path / "keys")}
    drain_seconds = float(settings["ARBITER_DRAIN_TIME"].removesuffix("s"))
    # Calls under way get their grace, and tidying up takes less.
    assert drain_seconds + 2 * GRACE_SECONDS < POD["terminationGracePeriodSeconds"]

    async def is_not_ready():
        return await probe(server, "readiness") == 503

    async with container(settings | here, tmp_path) as server:
        match_id, _ = await server.create(OPERATOR_KEY)
        watch = server.WatchMatch(matchId=match_id)
        await watch.read()
        assert not await is_not_ready()
        signalled = time.monotonic()
        server.process.terminate()
        await eventually(is_not_ready)
        assert (await server.view(match_id)).decision == 1
        assert await watch.code() is grpc.StatusCode.UNAVAILABLE
        assert time.monotonic() - signalled > drain_seconds - 0.1
        assert await asyncio.to_thread(server.process.wait) == 0


def test_the_manifests_keep_to_the_kubernetes_schemas(tmp_path):
    def validate(path):
        command = [program, "--strict", "--kubernetes-version", "1.30", path]
        return subprocess.run(command, capture_output=True, text=True)

    program = require("kubernetes-validate", "pipx install kubernetes-validate")
    done = validate(MANIFESTS)
    assert (done.returncode, (done.stdout + done.stderr).count(" passed for ")) == (0, 4)
    (tmp_path / "misspelt.yaml").write_text(MANIFESTS.read_text().replace("readinessProbe", "readyProbe"))
    assert validate(tmp_path / "misspelt.yaml").returncode


def test_the_service_and_the_budget_select_the_pods_on_the_images_ports():
    labels = DEPLOYMENT["spec"]["template"]["metadata"]["labels"]
    assert SERVICE["spec"]["selector"] == BUDGET["spec"]["selector"]["matchLabels"] == labels
    ports = {port["name"]: port["containerPort"] for port in CONTAINER["ports"]}
    assert ports == {name: image_port(name.upper()) for name in ("grpc", "web", "metrics")}
    assert [port["targetPort"] for port in SERVICE["spec"]["ports"]] == ["grpc", "web"]


def test_the_clusters_scrape_job_has_the_rules_name_and_finds_every_pod_ready_or_not():
    [job], service = read_yaml("prometheus/kubernetes.yml")["scrape_configs"], METRICS_SERVICE["spec"]
    assert set(re.findall(r'job="(\w+)"', (DEPLOY / "prometheus/rules.yml").read_text())) == {job["job_name"]}
    [found] = job["dns_sd_configs"]
    assert [name.split(".")[0] for name in found["names"]] == [METRICS_SERVICE["metadata"]["name"]]
    assert found["port"] == image_port("METRICS")
    assert service["selector"] == DEPLOYMENT["spec"]["template"]["metadata"]["labels"]
    assert (service["clusterIP"], service["publishNotReadyAddresses"]) == ("None", True)


def test_the_pods_limits_fit_its_memory_by_the_manuals_table_and_its_workers_fit_its_cores():
    settings = {variable["name"]: variable.get("value") for variable in CONTAINER["env"]}
    limits = {name: int(number) for name, number in re.findall(r"(\w+)=(\d+)", settings["ARBITER_LIMIT"])}
    workers, resources = int(settings["ARBITER_WORKERS"]), CONTAINER["resources"]
    table = (ROOT / "docs/deployment.md").read_text().partition("| Memory for |")[2].partition("\n\n")[0]
    rows = re.findall(r"\| ([\d,]+) ([KM])B \| ([\d,]+) \| ([\d,]+) MB \|", table)
    sizes = [int(size) / (1000 if unit == "K" else 1) for size, unit, _, _ in rows]
    counts, totals = ([int(row[column].replace(",", "")) for row in rows] for column in (2, 3))
    assert counts == [
        1,
        workers + 1,
        DEPLOYMENT["spec"]["replicas"] * limits["live_matches"],
        limits["streams"],
        10,
    ]
    assert sizes[-1] == limits["caller_megabytes"]
    assert totals == [round(size * count) for size, count in zip(sizes, counts, strict=True)]
    assert resources["requests"]["memory"] == resources["limits"]["memory"]
    assert sum(totals) < int(resources["limits"]["memory"].removesuffix("Gi")) * 1024
    assert int(resources["requests"]["cpu"]) == workers + 1
