"""`reticle install`."""

import argparse

lazy from reticle.browser.find import install_browser


def register(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    commands.add_parser(
        "install",
        help="get a Chromium, if there is none",
        description="Use an installed Chromium, else download Playwright's, else install the system's package.",
    ).set_defaults(run=run)


def run(_: argparse.Namespace) -> int:
    print(f"Using {install_browser(system=True)}")
    return 0
