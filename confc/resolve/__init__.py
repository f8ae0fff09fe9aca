"""Settles what the spec left open: the file, the backend, the defaults, the ways round faults."""

from collections.abc import Callable, Mapping
from typing import Any

from confc.diagnostics import Origin, Report
from confc.ir import Deployment, Setting, Target
from confc.lower import merge
from confc.resolve.backends import choose_backend
from confc.resolve.faults import avoid_faults
from confc.resolve.files import ModelFiles, choose_model
from confc.resolve.placeholders import expand_paths
from confc.resolve.sidecars import sidecar_layer
from confc.resolve.values import Derive, settle, value_of
from confc.tables import load_table
from confc.tables.runtime import RuntimeTable, runtime_table
from confc.words import show_version

# Without these there is no telling what a deployment is, so nothing more is said of it.
_DECIDING = frozenset({"path", "format", "device", "backend", "engine", "platform", "available"})


class Resolver:
    def __init__(self, files: ModelFiles, derive: Callable[[str], Derive]) -> None:
        self.files, self.derive = files, derive

    def resolve(self, target: Target, report: Report) -> Target:
        """The target with those of its deployments that could be settled."""
        if "runtime" in target.unknown:
            return target.but(deployments=())
        table = runtime_table(target.runtime)
        facts = {
            "runtime": target.runtime,
            "version": _version(target, table, report),
            "platform": _platform(target),
            "emit": value_of(target.settings, "emit"),
        }
        settled = (self._deployment(one, table, facts, report) for one in target.deployments)
        deployments = tuple(one for one in settled if one)
        # A way round a fault may need a variable, and a process has only one environment.
        added = {
            key: setting
            for one in deployments
            for key, setting in one.settings.items()
            if key.startswith("env.") and key not in target.settings
        }
        return target.but(
            settings={**target.settings, **added},
            deployments=deployments,
            platform=facts["platform"],
            emit=facts["emit"],
        )

    def _deployment(
        self, deployment: Deployment, table: RuntimeTable, facts: Mapping[str, Any], report: Report
    ) -> Deployment | None:
        if deployment.unknown & _DECIDING:
            return None
        settings = expand_paths(deployment, report)
        if settings is None:
            return None
        if "available" not in settings and facts["platform"] in table.platforms:
            backends = tuple(table.platforms[facts["platform"]])
            settings["available"] = Setting(
                backends, Origin(note=f"built-in for {facts['platform']}")
            )
        deployment = deployment.but(settings=settings)
        chosen = choose_model(deployment, table, facts["version"], self.files, report)
        if chosen is None:
            return None
        model, file_reasons = chosen
        choice = choose_backend(deployment, model.dialect, table, facts["version"], report)
        if choice is None:
            return None
        backend, backend_reasons = choice
        settings = merge([sidecar_layer(deployment, model, self.files, report), settings])
        if value_of(settings, "backend") == "auto":
            settings["backend"] = Setting(backend, Origin(note="chosen automatically"))
        deployment = deployment.but(
            settings=settings, model=model, reasons=(*file_reasons, *backend_reasons)
        )
        derive = self.derive(table.name)
        return avoid_faults(
            deployment, table, lambda one: settle(one, table, facts, derive), report
        )


def _version(target: Target, table: RuntimeTable, report: Report) -> tuple[int, ...]:
    used = table.table_version(target.version)
    if target.version[: len(used)] != used:
        oldest, newest = show_version(table.versions[0]), show_version(table.versions[-1])
        subject = f"{table.name}@{show_version(target.version)}"
        if target.version < used:
            message = f"{subject} is older than confc's tables, which start at {oldest}"
            help = f'upgrade it, or try the calls of {oldest}: allow = ["unknown-version"]'
            report.error("unknown-version", message, help, target.at("runtime"), target)
        else:
            message = f"confc has no table for {subject}, and uses that of {show_version(used)}"
            help = f"the tables cover {oldest} to {newest}; confc verify tries the code on yours"
            report.warning("unknown-version", message, help, target.at("runtime"), target)
    return used


def _platform(target: Target) -> str:
    if "platform" in target.settings:
        return str(target.settings["platform"].value)
    platforms = load_table("devices.toml")["platforms"]
    devices = (value_of(one.settings, "device") for one in target.deployments)
    options = [platforms[device] for device in devices if device in platforms]
    shared = (name for names in options for name in names if all(name in o for o in options))
    return str(next(shared, options[0][0] if options else "linux-x86_64"))
