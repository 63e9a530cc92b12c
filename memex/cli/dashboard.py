"""`memex dashboard`."""

import os
from dataclasses import replace

import click

from memex import config
from memex.cli.common import json_option, reply, say
from memex.dashboard.settings import DashboardSettings
from memex.install import jobs

JOB = "dashboard"


@click.command()
@click.option("--serve", is_flag=True, help="Serve it, always up to date, until interrupted.")
@click.option("--link", is_flag=True, help="Print the link, with its token, that opens the served dashboard.")
@click.option("--port", type=click.IntRange(0, 65_535), metavar="N", help="The port to serve on (8377).")
@click.option("--bind", "--host", metavar="ADDRESS", help="The address (127.0.0.1). Any other needs your own token.")
@click.option("--service", type=click.Choice(["install", "remove"]), help="Serve it from login on, or stop that.")
@json_option
def dashboard(serve: bool, link: bool, port: int | None, bind: str | None, service: str | None, as_json: bool) -> None:
    """Write the dashboard to banks/dashboard.html, or serve it."""
    from memex.dashboard import rebuild, server

    settings = config.load(DashboardSettings)
    settings = replace(settings, port=settings.port if port is None else port, bind=bind or settings.bind)
    if service == "remove":
        say("The service is removed." if jobs.remove(JOB) else "There was no service.")
    elif service:
        server.check(settings)
        arguments = ["dashboard", "--serve", "--bind", settings.bind, "--port", str(settings.port)]
        scheduler = jobs.install(jobs.Job(JOB, "The memex dashboard", arguments))
        start = "the next boot" if scheduler == jobs.CRON else "now"
        say(f"{scheduler} serves the dashboard from {start} on, at {server.link(settings)}")
    elif link:
        reply(as_json, {"url": server.link(settings)}, server.link(settings))
    elif serve:
        token = os.environ.get("MEMEX_DASHBOARD_TOKEN") or settings.token
        with server.Server(replace(settings, token=token)) as serving:
            reply(as_json, {"url": serving.url}, f"Serving on {serving.url}")
            serving.serve_forever()
    else:
        file = rebuild()
        reply(as_json, {"path": file}, str(file))
