"""scripts/tools, run in an empty checkout with a bare PATH and a local release folder."""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
import zipfile
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "scripts" / "tools"
PLATFORMS = ["linux_amd64", "linux_arm64", "darwin_amd64", "darwin_arm64"]
RELEASED_TOFU = "#!/bin/sh\necho OpenTofu v1.11.5\n"


class ToolsTest(unittest.TestCase):
    def setUp(self) -> None:
        self.root = Path(tempfile.mkdtemp()).resolve()
        self.addCleanup(shutil.rmtree, self.root)
        self.path = self.root / "path"
        self.release = self.root / "release"
        self.sums = self.release / "tofu_1.11.5_SHA256SUMS"
        self.bin = self.root / ".tools" / "bin"
        for folder in (self.path, self.release, self.root / "scripts"):
            folder.mkdir()
        shutil.copy(SCRIPT, self.root / "scripts")

    def tools(self, *names: str) -> "subprocess.CompletedProcess[str]":
        env = {
            "PATH": f"{self.bin}{os.pathsep}{self.path}",
            "TERRASHIM_TOFU_BASE_URL": self.release.as_uri(),
        }
        command = [sys.executable, str(self.root / "scripts" / "tools"), *names]
        return subprocess.run(command, env=env, capture_output=True, text=True, timeout=60)

    def found(self, name: str) -> Path:
        done = self.tools(name)
        self.assertEqual(done.returncode, 0, done.stderr)
        return Path(done.stdout.strip())

    def refused(self, name: str) -> str:
        done = self.tools(name)
        self.assertEqual((done.returncode, done.stdout), (1, ""), done.stderr)
        self.assertNotIn("Traceback", done.stderr)
        self.assertEqual(list(self.bin.iterdir()), [])
        return done.stderr

    def put_on_path(self, name: str, script: str) -> Path:
        program = self.path / name
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)
        return program

    def publish(self, member: str = "tofu") -> None:
        lines = []
        for platform in PLATFORMS:
            path = self.release / f"tofu_1.11.5_{platform}.zip"
            with zipfile.ZipFile(path, "w") as archive:
                archive.writestr("README.md", platform)
                archive.writestr(member, RELEASED_TOFU)
            lines.append(f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.name}\n")
        self.sums.write_text("".join(lines))

    def test_installs_the_release_archive_once(self) -> None:
        self.publish()
        self.assertEqual(self.found("engine"), self.bin / "tofu")
        self.assertEqual(subprocess.check_output([self.bin / "tofu"]), b"OpenTofu v1.11.5\n")
        shutil.rmtree(self.release)
        self.assertEqual(self.found("engine"), self.bin / "tofu")

    def test_refuses_an_archive_with_a_wrong_checksum(self) -> None:
        self.publish()
        for path in self.release.glob("*.zip"):
            with zipfile.ZipFile(path, "a") as archive:
                archive.writestr("added-later", "")
        self.assertIn("wrong checksum", self.refused("engine"))
        self.assertEqual(list(self.bin.parent.rglob("tofu")), [])

    def test_refuses_an_archive_with_no_checksum(self) -> None:
        self.publish()
        self.sums.write_text("")
        self.assertIn("no checksum", self.refused("engine"))

    def test_refuses_an_archive_without_the_engine(self) -> None:
        self.publish(member="other")
        self.assertIn("could not unpack", self.refused("engine"))

    def test_says_what_to_install_when_all_fails(self) -> None:
        self.assertIn("put `tofu` 1.11 or newer on PATH", self.refused("engine"))
        self.assertIn("Install micromamba", self.refused("terraform-provider-null"))

    def test_takes_a_new_enough_engine_from_path(self) -> None:
        program = self.put_on_path("terraform", "echo Terraform v1.14.0")
        self.assertEqual(self.found("engine"), self.bin / "terraform")
        self.assertEqual((self.bin / "terraform").resolve(), program)

    def test_an_old_engine_does_for_the_quickstart_but_not_the_tests(self) -> None:
        program = self.put_on_path("terraform", "echo Terraform v1.5.7")
        self.assertEqual(self.found("any-engine"), program)
        self.refused("engine")

    def test_an_engine_without_protocol_6_is_not_taken(self) -> None:
        self.put_on_path("terraform", "echo Terraform v0.13.7")
        self.refused("any-engine")

    def test_the_quickstart_prefers_opentofu(self) -> None:
        self.put_on_path("terraform", "echo Terraform v1.15.5")
        program = self.put_on_path("tofu", "echo OpenTofu v1.6.0")
        self.assertEqual(self.found("any-engine"), program)

    def test_replaces_an_engine_that_has_left_path(self) -> None:
        program = self.put_on_path("tofu", "echo OpenTofu v1.12.0")
        self.assertEqual(self.found("engine").resolve(), program)
        program.unlink()
        self.publish()
        self.assertEqual(self.found("engine").read_text(), RELEASED_TOFU)

    def test_tries_conda_and_then_the_release_archive(self) -> None:
        self.put_on_path("micromamba", 'echo "$@" >"$0.arguments"; exit 1')
        self.publish()
        self.assertEqual(self.found("engine").read_text(), RELEASED_TOFU)
        arguments = (self.path / "micromamba.arguments").read_text()
        self.assertIn("--override-channels --channel conda-forge opentofu=1.11.5", arguments)
