import json
import os
import shutil
import subprocess

import pytest

import rig
from conftest import require


@pytest.fixture(scope="package")
def checkout(tmp_path_factory):
    """The deployment's files, after `deploy/setup`."""
    require("docker-compose", "openssl")
    folder = tmp_path_factory.mktemp("checkout")
    shutil.copytree(rig.ROOT / "deploy", folder / "deploy")
    shutil.copy(rig.ROOT / "docker-compose.yml", folder)
    subprocess.run([folder / "deploy/setup", "127.0.0.1"], check=True, capture_output=True)
    return folder


@pytest.fixture(scope="package")
def compose(checkout):
    """The services of some Compose files, as Compose itself resolves them."""

    def services(*files, **variables):
        command = ["docker-compose", "--project-directory=.", "--profile=*", *(f"--file={file}" for file in files)]
        environment = {"PATH": os.environ["PATH"], "HOME": str(checkout), **variables}
        text = subprocess.check_output([*command, "config", "--format=json"], cwd=checkout, env=environment)
        return json.loads(text)["services"]

    return services
