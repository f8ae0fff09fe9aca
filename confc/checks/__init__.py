"""The checks that hold for every runtime, one module for each kind of mistake."""

from confc.checks.env import check_letter_case
from confc.checks.inputs import check_inputs
from confc.checks.kernels import check_kernels
from confc.checks.outputs import check_outputs
from confc.checks.rules import check_passthroughs, check_platform, check_rules
from confc.diagnostics import Report
from confc.ir import Target
from confc.rules.vocabulary import answers
from confc.runtimes.base import Runtime


def check(target: Target, runtime: Runtime, report: Report) -> None:
    """These, and then those of the runtime and its backends."""
    for deployment in target.deployments:
        rows, values = runtime.rows(deployment.shared.uses), answers(deployment)
        check_rules(deployment, rows, values, report)
        check_platform(deployment, report)
        check_inputs(deployment, report)
        check_kernels(deployment, runtime, report)
        check_outputs(deployment, report)
        check_passthroughs(deployment, rows, values, runtime.about.title, report)
        for library in (*runtime.used(deployment.shared.uses), runtime):
            library.check(deployment, report)
    check_letter_case(target, report)
    for library in (*runtime.backends, runtime):
        library.check_target(target, report)
