"""Edits to Paddle's passes that it would ignore, throw on, or crash on."""

from functools import cache

from confc.diagnostics import Report
from confc.ir import Deployment
from confc.runtimes.paddle.data import PASSES, release, tsv
from confc.words import brief, nearest, show

_IRS = {"legacy": "the old IR", "pir": "the new IR"}
_ALWAYS = {"legacy": [], "pir": PASSES.always.split()}
_DELETE, _APPEND, _INSERT = (f"paddle.passes.{edit}" for edit in ("delete", "append", "insert"))


@cache
def pipelines(ir: str, version: str) -> dict[str, list[str]]:
    """The lists of passes by name, with "registered" for all that the library holds."""
    rows = (row for row in tsv("passes.tsv") if row[0] == ir and version in row[2].split())
    return {name: passes.split() for _, name, _, passes in rows}


@cache
def known_passes(ir: str, version: str) -> frozenset[str]:
    return frozenset(_ALWAYS[ir]).union(*pipelines(ir, version).values())


def _can_be_added(name: str, pipeline: list[str] | None, ir: str, version: str) -> bool:
    if name in (pipeline or ()):
        return True
    if name in PASSES.bound[ir].split():
        return False
    return pipeline is None or name in pipelines(ir, version)["registered"]


def _pipeline(deployment: Deployment, ir: str, version: str) -> list[str] | None:
    """The passes that Paddle starts from; None where the tables lack them."""
    lists, precision = pipelines(ir, version), deployment["precision"]
    name = deployment["device"].replace("ascend", "custom").partition(":")[0]
    if deployment.get("onednn.enabled"):
        name = "int8" if precision == "int8" else "onednn"
    elif deployment["engine"] != "none" and ir == "legacy":
        name = deployment["engine"]
    return lists.get(name)


def check_passes(deployment: Deployment, own: bool, report: Report) -> None:
    delete, append, insert = (deployment.get(key) or () for key in (_DELETE, _APPEND, _INSERT))
    if not (delete or append or insert):
        return
    version = release(deployment.shared.version, own)
    ir = "pir" if deployment.get("paddle.new_ir") and version != "2.6" else "legacy"
    pipeline = _pipeline(deployment, ir, version)

    parts = deployment.settings[_DELETE].parts if delete else ()
    needed = {name for part in parts if part.origin.avoids_fault for name in part.value}
    for name in [n for n in delete if n not in needed] if deployment.written(_DELETE) else ():
        at = deployment.at_item(_DELETE, name)
        if name not in known_passes(ir, version):
            message, help = _unknown(name, ir, version, "and would ignore its deletion")
            report.warning(f"unknown-pass/{name}", message, help, at, deployment)
        elif own and not _may_run(name, pipeline, ir, deployment):
            idle = f"Paddle does not run {name} with these settings"
            message = f"{idle}, so deleting it changes nothing"
            report.note(f"unknown-pass/{name}", message, "it can be removed here", at, deployment)

    added = [(name, deployment.at_item(_APPEND, name)) for name in append]
    added += [(item["name"], deployment.at_item(_INSERT, item)) for item in insert]
    for name, at in added:
        if name not in known_passes(ir, version):
            message, help = _unknown(name, ir, version, "and would throw as it loads the model")
            report.error(f"unknown-pass/{name}", message, help, at, deployment)
        elif name in delete:
            message = f"{name} is both added and deleted"
            report.error("conflict", message, "remove one of the two", at, deployment)
        elif not _can_be_added(name, pipeline, ir, version):
            code = f"unknown-pass/{name}"
            message = f"{name} is for other hardware or settings, and would fail here"
            help = f"remove it; if it works in your build, write allow = [{show(code)}]"
            report.error(code, message, help, at, deployment)

    for count, item in enumerate(insert if ir == "legacy" else (), len(pipeline or ())):
        if (index := item["index"]) > count:
            message = f"index {index} is past the end of Paddle's passes, and it would crash"
            help = f"give at most {count}, or use paddle.passes.append"
            report.error("bad-value", message, help, deployment.at_item(_INSERT, item), deployment)


def _may_run(name: str, pipeline: list[str] | None, ir: str, deployment: Deployment) -> bool:
    if name in _ALWAYS[ir]:
        return True
    # A lower precision and cuDNN change the list in ways that the tables don't follow.
    changed = deployment["precision"] in ("fp16", "bf16") or deployment.get("gpu.cudnn")
    return bool(deployment["optimize"] and (pipeline is None or changed or name in pipeline))


def _unknown(name: str, ir: str, version: str, effect: str) -> tuple[str, str]:
    message = f"Paddle {version} has no pass {brief(name)} on {_IRS[ir]}, {effect}"
    close = nearest(name, sorted(known_passes(ir, version)))
    hints = [f"did you mean {show(word)}?" for word in close]
    other = "pir" if ir == "legacy" else "legacy"
    if version != "2.6" and name in known_passes(other, version):
        hints.insert(0, f"that is a pass of {_IRS[other]}")
    accept = f"if your build has it, write allow = [{show(f'unknown-pass/{name}')}]"
    return message, "; ".join(hints) or accept
