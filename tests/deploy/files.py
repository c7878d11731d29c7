"""Reads the files in deploy/."""

import io
import json
from pathlib import Path

import yaml
from dockerfile_parse import DockerfileParser

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"


def read_yaml(name):
    return yaml.safe_load((DEPLOY / name).read_text())


def dockerfile():
    """Its properties, such as `envs`, are those of the last stage."""
    return DockerfileParser(fileobj=io.BytesIO((DEPLOY / "Dockerfile").read_bytes()))


def stages():
    """Each stage's (instruction, argument) pairs."""
    found = []
    for step in dockerfile().structure:
        if step["instruction"] == "FROM":
            found.append([])
        if step["instruction"] != "COMMENT":
            found[-1].append((step["instruction"], step["value"]))
    return found


def start_command():
    last = dict(stages()[-1])
    return json.loads(last["ENTRYPOINT"]) + json.loads(last["CMD"])


def image_settings():
    return {name: value for name, value in dockerfile().envs.items() if name.startswith("ARBITER_")}


def image_port(name):
    return int(image_settings()[f"ARBITER_{name}"].rpartition(":")[2])
