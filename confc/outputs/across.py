"""An output's files, for a target that has several platforms."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from confc.diagnostics import Report
from confc.ir import Target, replace
from confc.outputs.base import Job, Output
from confc.outputs.merge import MERGERS
from confc.words import listing
from confc.write import OutputFile


def files_of(output: Output, job: Job, report: Report) -> Iterator[OutputFile]:
    target = job.target
    if not target.variants or output.across == "whole":
        yield from output.files(job, report)
        return
    versions: dict[str, dict[str, OutputFile]] = {}
    for variant in _variants(target):
        own = Job(job.program, variant, job.runtime, job.folder, job.names, job)
        for file in output.files(own, report):
            versions.setdefault(file.path, {})[variant.platform] = file
    for path, files in versions.items():
        first, merge = next(iter(files.values())), MERGERS.get(PurePosixPath(path).suffix)
        others = {name: file for name, file in files.items() if file != first}
        if others and output.across == "apart":
            folder, _, name = path.partition("/")
            message = f"{name} differs between the platforms, and is for {next(iter(files))}"
            help = f"the others are in {listing(f'{platform}/' for platform in others)}"
            report.note("per-platform", message, help, target.at("platform"), target)
            yield first
            yield from (file._replace(path=f"{folder}/{p}/{name}") for p, file in others.items())
        elif others and merge:
            text = merge({name: file.content.decode() for name, file in files.items()})
            yield first._replace(content=text.encode())
        elif others:
            message = f"{path} can't serve both {next(iter(files))} and {listing(others)}"
            help = "give each platform a target of its own; confc explain shows how they differ"
            report.error("conflict", message, help, target.at("platform"), target)
        else:
            yield first


def _variants(target: Target) -> Iterator[Target]:
    """Each alone, and cut down as a caller has cut down the first."""
    names = {deployment.name for deployment in target.deployments}
    for variant in target, *target.variants:
        kept = tuple(deployment for deployment in variant.deployments if deployment.name in names)
        yield replace(
            variant, deployments=kept, emit=target.emit, within=target.within, variants=()
        )
