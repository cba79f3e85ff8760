"""Complete _config.yml for a build: the profile's name, and the buttons that need an address."""

import re
from pathlib import Path
from typing import Any

import yaml

from clinfair_tools.publishing.contents import BuildError

ADDRESS = re.compile(r"(https://git(?:hub|lab)\.com/[\w.-]+/[\w.-]+?)(?:\.git)?/?")
# There is no Colab button: Colab opens a notebook alone, without the package that it imports.
BINDER = {"binderhub_url": "https://mybinder.org", "notebook_interface": "jupyterlab"}


def completed(root: Path, profile: str) -> str:
    """Give the text of the _config.yml that Jupyter Book should read."""
    text = (root / "_config.yml").read_text(encoding="utf-8").replace("$PROFILE", profile)
    try:
        config = yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise BuildError(f"_config.yml is not valid YAML: {error}") from error
    if not isinstance(config, dict):
        raise BuildError("_config.yml must hold settings, such as `title: My book`.")
    if repository := _repository(config.pop("repository", None) or {}):
        config["repository"] = repository
        config["html"] = {"use_repository_button": True} | (config.get("html") or {})
        # A folder from `clinfair init` has no package for Binder to install.
        if (root / ".binder").is_dir():
            config["launch_buttons"] = BINDER | (config.get("launch_buttons") or {})
    return yaml.safe_dump(config, sort_keys=False)


def _repository(setting: object) -> dict[str, Any]:
    if isinstance(setting, dict):
        if not setting.get("url"):
            return {}
        if address := ADDRESS.fullmatch(str(setting["url"])):
            return {"branch": "main"} | setting | {"url": address[1]}
    raise BuildError(
        "In _config.yml, `url` under `repository` must be empty, or an address on GitHub or "
        f"GitLab such as https://github.com/OWNER/NAME. Found: {setting}"
    )
