"""Turns `dims`, and the names inside `inputs`, into plain shapes."""

from collections.abc import Iterable
from typing import Any

from confc.diagnostics import Report
from confc.ir import Deployment, Dim, Setting, Shapes, replace
from confc.models import Tensor
from confc.models.dims import free_axes, terms
from confc.words import brief, nearest, show_key, suggest


def apply_dims(deployment: Deployment, report: Report) -> Deployment:
    """Afterwards each size in `inputs` is a number, and `dims` holds only what it has."""
    named = {name: s for name, s in deployment.inputs.items() if s.names}
    if not named and not deployment.entries("dims"):
        return deployment
    sizes = _Sizes(deployment, report)
    for name, shapes in named.items():
        sizes.fill_written(name, shapes)
    for name, tensor in deployment.model.declared.items():
        if not deployment.written(f"inputs.{name}") and f"inputs.{name}" not in deployment.unknown:
            sizes.fill_declared(tensor)
    sizes.drop_strangers()
    unknown = frozenset(sizes.unknown)
    return replace(deployment, settings=sizes.settings, unknown=unknown, axes=sizes.axes)


class _Sizes:
    def __init__(self, deployment: Deployment, report: Report) -> None:
        self.deployment, self.report = deployment, report
        self.settings, self.unknown = dict(deployment.settings), set(deployment.unknown)
        self.axes: dict[tuple[str, int], str] = {}
        for name, dim in deployment.entries("dims").items():
            if not dim.min <= dim.opt <= dim.max:
                message = f"{show_key(('dims', name))} is out of order: {dim}"
                help = "it needs min <= opt <= max; opt is the usual size and max the largest"
                report.error("bad-input", message, help, deployment.at(f"dims.{name}"), deployment)
                self._refuse(f"dims.{name}")
        given = deployment.entries("dims").items()
        self.dims: dict[str, Dim] = {n: dim for n, dim in given if f"dims.{n}" in self.settings}

    def _refuse(self, key: str) -> None:
        del self.settings[key]
        self.unknown.add(key)

    def fill_written(self, name: str, shapes: Any) -> None:
        key, used = f"inputs.{name}", shapes.names
        if undefined := [dim for dim in used if dim not in self.dims]:
            for dim in undefined:
                self._report_undefined(name, dim)
            self._refuse(key)
            return
        filled = []
        for bound, shape in enumerate(shapes):
            filled.append(tuple(self.dims[s][bound] if s in self.dims else s for s in shape))
            self.axes |= {(name, axis): s for axis, s in enumerate(shape) if s in self.dims}
        written = self.settings[key]
        self.settings[key] = Setting(Shapes(*filled), written.origin, (written, *self._parts(used)))

    def _report_undefined(self, name: str, dim: str) -> None:
        if self.unknown.isdisjoint(("dims", f"dims.{dim}")):
            message = f"{show_key(('inputs', name))} names the dimension {brief(dim)}, "
            message += "but dims gives it no size"
            add = f"add a line such as {show_key(('dims', dim))} = {{ min = 1, opt = 1, max = 8 }}"
            help, at = suggest(dim, self.dims, add), self.deployment.at(f"inputs.{name}")
            self.report.error("bad-input", message, help, at, self.deployment)

    def fill_declared(self, tensor: Tensor) -> None:
        """A range from beside the model keeps the dimensions that `dims` says nothing of."""
        key, free = f"inputs.{tensor.name}", free_axes(tensor)
        given = {axis: found for axis, name in free.items() if name and (found := self._sum(name))}
        beneath = self.settings.get(key)
        if not given or not (beneath or len(given) == len(free)):
            return
        shapes = beneath.value if beneath else [tensor.shape] * 3
        sizes = [given[a][0] if a in given else s for a, s in enumerate(zip(*shapes, strict=True))]
        parts = self._parts(name for _, names in given.values() for name in names)
        parts += (beneath,) if beneath and len(given) < len(free) else ()
        self.settings[key] = Setting(Shapes(*zip(*sizes, strict=True)), parts[0].origin, parts)
        self.axes |= {(tensor.name, axis): names[0] for axis, (_, names) in given.items()}

    def _sum(self, name: str) -> tuple[Dim, list[str]] | None:
        """The range of one of the file's names, and the entries of `dims` that give it."""
        names, number = ([name], 0) if name in self.dims else terms(name)
        if not names or not all(term in self.dims for term in names):
            return None
        bounds = zip(*(self.dims[term] for term in names), strict=True)
        return Dim(*(sum(sizes) + number for sizes in bounds)), names

    def _parts(self, names: Iterable[str]) -> tuple[Setting, ...]:
        return tuple(self.settings[f"dims.{name}"] for name in dict.fromkeys(names))

    def drop_strangers(self) -> None:
        """They may be meant for another deployment, and `Effects` reports those that none has.

        A model's own misspelling is reported here, so that no range then seems to be missing.
        """
        deployment, own = self.deployment, dict.fromkeys(self.deployment.dim_names)
        elsewhere = {n for file in deployment.model.others for n in file.dim_names}
        unsized = [name for name in own if name not in self.dims]
        for name in (name for name in self.dims if name not in own):
            at = self.settings.pop(f"dims.{name}").origin
            suspect = "models" in at.path[:-2] and name not in elsewhere
            if suspect and self.unknown == deployment.unknown and nearest(name, unsized):
                message = f"no input of the model has a dimension {brief(name)}"
                self.report.error("bad-input", message, suggest(name, unsized), at.key, deployment)
                self.unknown.add(f"dims.{name}")
