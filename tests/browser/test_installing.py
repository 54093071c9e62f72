import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import psutil
from playwright.sync_api import expect

from benchmarks.app.browser import ROOT, serving


def test_the_command_of_a_wheel_serves_the_app_from_another_folder_on_loopback(open_tab, tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    venv.create(tmp_path / "env")
    python = tmp_path / "env" / "bin" / "python"
    [wheel] = tmp_path.glob("*.whl")
    subprocess.run([sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", wheel], check=True)
    # The dependencies are borrowed; the checkout is not, since a borrowed folder's own .pth files are not read.
    [packages] = Path(tmp_path, "env").glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))

    settings = {"PYTHONPATH": "", "STREAMLIT_SERVER_BASE_URL_PATH": "lab/patches"}
    with serving([str(python.with_name("patchscope"))], tmp_path, settings) as server:
        tab = open_tab(f"{server.url}/Denoise?image=Camera&crop=128")
        tab.press("Denoise")
        expect(tab.headline).to_contain_text("dB")
        expect(tab.main.get_by_role("img", name="Gaussian groups", exact=True)).to_be_visible()
        listening = [one.laddr.ip for one in psutil.Process(server.pid).net_connections() if one.status == "LISTEN"]
        assert listening == ["127.0.0.1"]
