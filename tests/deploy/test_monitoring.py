"""The rules and the dashboard, on a real Prometheus that scrapes a real arbiter."""

import json
import re
import subprocess
import sys
import time
import urllib.parse
import urllib.request
from contextlib import suppress

import pytest
import yaml

from arbiter.core.refusal import Code, Reason
from tests.deploy.files import DEPLOY, ROOT, read_yaml
from tests.programs import require
from tests.servers import ServerProcess, free_port

RULES = [rule for group in read_yaml("prometheus/rules.yml")["groups"] for rule in group["rules"]]
PANELS = json.loads((DEPLOY / "grafana/arbiter.json").read_text())["panels"]
# Values that a healthy server has no series for, so they are held to the code that would make them.
RARE = {
    "code": {code.name for code in Code},
    "reason": {reason.name for kind in Reason.__subclasses__() for reason in kind},
}
GROUPING = r"\b(?:by|without|on|ignoring|group_left|group_right) ?\(([^)]*)\)"
SELECTOR = r"(?<![\w:.\[])([a-zA-Z_][\w:]*)(?![\w:]| *\()(?:{([^}]*)})?"


def promtool(*arguments, **options):
    command = [require("promtool", "apt-get install prometheus"), *arguments]
    done = subprocess.run(command, cwd=DEPLOY / "prometheus", capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


class Prometheus:
    def __init__(self, address):
        self.address = address

    def get(self, path, **parameters):
        url = f"http://{self.address}/api/v1/{path}?{urllib.parse.urlencode(parameters)}"
        with urllib.request.urlopen(url, timeout=30) as response:
            return json.load(response)["data"]

    def query(self, expression):
        return self.get("query", query=expression.replace("$__rate_interval", "5m"))["result"]

    def wait_for(self, expression):
        deadline = time.monotonic() + 90
        while time.monotonic() < deadline:
            with suppress(OSError):
                if found := self.query(expression):
                    return found
            time.sleep(0.1)
        raise AssertionError(f"Prometheus never had {expression}")

    def unknown_names(self, expression):
        """The metrics, labels and label values that the query names, and Prometheus does not have."""
        unknown, labels = [], set()
        bare = re.sub(rf"{GROUPING}|\b(?:or|and|unless)\b|\[[^]]*]", "", expression)
        for metric, matchers in re.findall(SELECTOR, bare):
            # Over a range, since one scrape that timed out would hide every series.
            series = [sample["metric"] for sample in self.query(f"{metric}[5m]")]
            labels.update(*series)
            unknown += [metric] * (not series)
            for label, pattern in re.findall(r'(\w+)(?:=|!=|=~|!~)"([^"]*)"', matchers):
                values = {one[label] for one in series if label in one}
                values |= RARE.get(label, set()) if values else set()
                wanted = pattern.split("|")
                unknown += [
                    f"{label}={one}" for one in wanted if not any(re.fullmatch(one, v) for v in values)
                ]
        grouped = re.findall(r"\w+", " ".join(re.findall(GROUPING, expression)))
        return unknown + [label for label in grouped if label not in labels]


@pytest.fixture(scope="module")
def arbiter(tmp_path_factory):
    folder = tmp_path_factory.mktemp("arbiter")
    with ServerProcess(folder, f"sqlite:///{folder}/arbiter.db", "--web", "127.0.0.1:0") as process:
        yield process


@pytest.fixture(scope="module")
def prometheus(arbiter, tmp_path_factory):
    """The shipped configuration, with this arbiter as its target and shorter intervals."""
    program, folder = (
        require("prometheus", "apt-get install prometheus"),
        tmp_path_factory.mktemp("prometheus"),
    )
    config = read_yaml("prometheus/prometheus.yml")
    config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
    config["rule_files"] = [str(DEPLOY / "prometheus" / name) for name in config["rule_files"]]
    [job] = config["scrape_configs"]
    job["static_configs"] = [{"targets": [arbiter.addresses["metrics"]]}]
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    prometheus = Prometheus(f"127.0.0.1:{free_port()}")
    flags = [f"--config.file={folder}/prometheus.yml", f"--storage.tsdb.path={folder}/data"]
    with subprocess.Popen([program, *flags, f"--web.listen-address={prometheus.address}"]) as process:
        try:
            prometheus.wait_for("arbiter_store_up")
            load = [sys.executable, "loadtests/saturate.py", "--target", arbiter.address]
            subprocess.run([*load, "--seconds", "2", "--matches", "20"], cwd=ROOT, check=True, timeout=120)
            url = f"http://{arbiter.addresses['web']}/arbiter.v1.MatchService/GetMatch"
            with pytest.raises(urllib.error.HTTPError, match="404"):
                urllib.request.urlopen(
                    urllib.request.Request(url, b"{}", {"content-type": "application/json"})
                )
            prometheus.wait_for("rate(arbiter_refusals_total[5m])")
            prometheus.wait_for("game:arbiter_actions:rate5m > 0")
            prometheus.wait_for("instance:arbiter_call_duration_seconds:p99_rate5m > 0")
            yield prometheus
        finally:
            process.kill()


def test_promtool_accepts_the_configuration_and_the_rules_pass_their_cases():
    for name in "prometheus.yml", "local.yml", "kubernetes.yml":
        assert f"{len(RULES)} rules found" in promtool("check", "config", name)
    promtool("test", "rules", "rules_test.yml")


def test_every_alert_has_a_case_in_which_it_fires():
    cases = [
        case for test in read_yaml("prometheus/rules_test.yml")["tests"] for case in test["alert_rule_test"]
    ]
    assert {case["alertname"] for case in cases if case["exp_alerts"]} == {
        rule["alert"] for rule in RULES if "alert" in rule
    }


def test_promtool_finds_nothing_to_say_of_the_metrics_after_load(arbiter, prometheus):
    assert promtool("check", "metrics", input=arbiter.metrics_text()) == ""


def test_every_rule_runs_and_names_only_what_exists(prometheus):
    loaded = [rule for group in prometheus.get("rules")["groups"] for rule in group["rules"]]
    assert [rule["health"] for rule in loaded] == ["ok"] * len(RULES)
    for rule in RULES:
        if "record" in rule:
            prometheus.wait_for(rule["record"])
        assert prometheus.unknown_names(rule["expr"]) == [], rule


def test_every_panel_has_data_and_names_only_what_exists(prometheus):
    for target in [target for panel in PANELS for target in panel["targets"]]:
        legend = set(re.findall(r"{{(\w+)}}", target["legendFormat"]))
        for series in prometheus.wait_for(target["expr"]):
            assert legend <= series["metric"].keys(), target
        assert prometheus.unknown_names(target["expr"]) == [], target


def test_the_manuals_queries_have_data_from_the_port_that_make_serve_opens(prometheus):
    section = (ROOT / "docs/monitoring.md").read_text().partition("| To see |")[2].partition("\n\n")[0]
    queries = re.findall("`(.*)`", section)
    assert queries and all(map(prometheus.wait_for, queries))
    [job] = read_yaml("prometheus/local.yml")["scrape_configs"]
    [target] = job["static_configs"][0]["targets"]
    assert f"ARBITER_METRICS ?= {target}" in (ROOT / "Makefile").read_text()


def test_the_dashboard_leads_with_the_throughput_that_the_server_counted(arbiter, prometheus):
    first = min(PANELS, key=lambda panel: (panel["gridPos"]["y"], panel["gridPos"]["x"]))
    assert first["title"] == "Actions a second"
    [series] = prometheus.query(first["targets"][0]["expr"])
    assert float(series["value"][1]) > 0
    prometheus.wait_for(f"sum(arbiter_actions_total) == {arbiter.metric('arbiter_actions_total')}")


@pytest.mark.parametrize(
    ("expression", "unknown"),
    [
        ("sum(rate(arbiter_moves_total[5m])) or up", "arbiter_moves_total"),
        ("up > 0 and game:arbiter_actions:rate1m", "game:arbiter_actions:rate1m"),
        ("sum by (seat) (arbiter_live_matches)", "seat"),
        ('arbiter_live_matches{code="INTERNAL"}', "code=INTERNAL"),
        ('arbiter_calls_total{code=~"INTERNAL|BROKEN"}', "code=BROKEN"),
        ('arbiter_limit{name="matches"}', "name=matches"),
    ],
)
def test_a_query_with_a_wrong_name_would_be_caught(prometheus, expression, unknown):
    assert prometheus.unknown_names(expression) == [unknown]
