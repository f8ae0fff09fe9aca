"""Renders the spec's own templates, in a sandbox. docs/reference/templates.md is their contract."""

import json
import os
import re
import traceback
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

import jinja2
from jinja2.exceptions import SecurityError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from confc.diagnostics import Origin, Report, Span, in_file
from confc.ir import Deployment, Program, Setting, Shapes, Size, Target
from confc.outputs.base import Job, Output
from confc.outputs.engine import OPTIONS, QUOTING
from confc.spec.schema import SpecSchema
from confc.text import decode
from confc.words import listing, show, show_version
from confc.write import OutputFile
from confc.write.record import is_output_path

_SUFFIX = ".j2"
_LARGEST = 16 << 20  # characters of one rendered file


class CustomTemplates(Output):
    across = "apart"

    def __init__(self, base: Path, setting: Setting) -> None:
        self.setting, self.folder = setting, base / setting.value
        self.loader = _Loader(self.folder)
        self.engine = ImmutableSandboxedEnvironment(
            loader=self.loader, finalize=_printable, auto_reload=False, **OPTIONS
        )
        # The same spec must give the same bytes.
        del self.engine.globals["lipsum"], self.engine.filters["random"]
        quoting = QUOTING | {"json": _json}
        self.engine.filters.update({name: _strict(quote) for name, quote in quoting.items()})
        self.places: dict[tuple[str, int], Origin] = {}

    def _names(self, report: Report) -> list[str]:
        folder, at = show(self.setting.value), self.setting.origin
        try:
            names = sorted(os.listdir(self.folder))
        except OSError as error:
            message = f"can't open the folder {folder}: {error.strerror}"
            report.error("template", message, "its path is relative to the spec", at)
            return []
        names = [name for name in names if name.endswith(_SUFFIX) and name[0] not in "._"]
        if not names:
            help = f"name each after the file that it makes, such as Dockerfile{_SUFFIX}"
            report.error("template", f"the folder {folder} holds no template", help, at)
        return names

    def honours(self, job: Job, deployment: Deployment) -> Collection[str]:
        """Those that the templates read, which only rendering them shows."""
        values = _context(job.program, job.target, job.target)
        index = job.target.deployments.index(deployment)
        model = values["models"][index] = _Watched(values["models"][index])
        settings = model["settings"] = _Watched(model["settings"])
        for name in self._names(report := Report()):
            self._render(name, values, job.target, report)
        # After a mistake there is no telling.
        read = deployment.values if report.failed else model.read | settings.read
        return {job.program.schema.key(name).name for name in read}

    def files(self, job: Job, report: Report) -> Iterator[OutputFile]:
        target, values = job.target, _context(job.program, job.target, (job.whole or job).target)
        for name in self._names(report):
            file = name.removesuffix(_SUFFIX)
            path = f"{target.code_name}/{file}"
            if file.casefold() in job.names or not is_output_path(path):
                why = "another file has" if is_output_path(path) else "some systems refuse"
                message = f"this template would write {show(file)}, a name that {why}"
                at = self._at(str(self.folder / name))
                report.error("template", message, "rename the template", at, target)
            elif (content := self._render(name, values, target, report)).strip():
                yield OutputFile(path, content, content.startswith(b"#!"))

    def _render(self, name: str, values: dict[str, Any], target: Target, report: Report) -> bytes:
        try:
            parts, size = [], 0
            for part in self.engine.get_template(name).generate(values):
                parts.append(part)
                if (size := size + len(part)) > _LARGEST:
                    raise ValueError(f"it writes more than {_LARGEST >> 20} MiB")
            return "".join(parts).encode()
        except Exception as error:  # a template is a program, and can raise anything
            message, at = f"the template fails: {_say(error)}", self._where(error, name)
            report.error("template", message, _help(error), at, target)
            return b""

    def _where(self, error: Exception, name: str) -> Origin:
        """Jinja puts the templates' own files and lines into the traceback."""
        for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
            if frame.f_code.co_filename in self.loader.texts:
                return self._at(frame.f_code.co_filename, line)
        return self._at(str(self.folder / name))

    def _at(self, file: str, line: int = 0) -> Origin:
        """One origin for each place, so that a mistake is reported once for all targets."""
        span = None
        if line:
            text = "".join(self.loader.texts[file].split("\n")[line - 1 : line])
            span = Span(line, len(text) - len(text.lstrip()) + 1, len(text.strip()), text)
        return self.places.setdefault((file, line), in_file(file, span))


class _Watched(dict[str, Any]):
    """A table that notes which of its values are read."""

    def __init__(self, table: dict[str, Any]) -> None:
        super().__init__(table)
        self.read: set[str] = set()

    def __getattribute__(self, name: str) -> Any:
        if name in ("items", "values"):
            self.read.update(self)
        return super().__getattribute__(name)

    def __getitem__(self, key: str) -> Any:
        self.read.add(key)
        return super().__getitem__(key)

    def __repr__(self) -> str:
        return repr(dict(self.items()))

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401


class _Loader(jinja2.BaseLoader):
    """Reads nothing outside the folder, by `..` or through a link."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.texts: dict[str, str] = {}

    def get_source(self, environment: jinja2.Environment, template: str) -> tuple[str, str, None]:
        path = self.folder / template
        if not path.resolve().is_relative_to(self.folder.resolve()):
            raise ValueError(f"{show(template)} is outside the folder of templates")
        if not path.is_file():
            raise jinja2.TemplateNotFound(template, f"there is no template {show(template)}")
        try:
            text = self.texts[str(path)] = re.sub(r"\r\n?", "\n", decode(path.read_bytes()))
        except UnicodeDecodeError:
            raise ValueError(f"{show(template)} is not saved as UTF-8") from None
        return text, str(path), None


def _say(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "it includes or calls itself without end"
    text = error.message if isinstance(error, jinja2.TemplateError) else str(error)
    return (text or type(error).__name__).replace("'dict object'", "the table").rstrip(".")


def _help(error: Exception) -> str:
    if isinstance(error, SecurityError):
        return "a template may read its values, but neither change them nor look inside Python"
    if isinstance(error, jinja2.TemplateAssertionError):
        return f"beside Jinja's filters, these quote text: {listing([*QUOTING, 'json'])}"
    if isinstance(error, jinja2.TemplateSyntaxError):
        return "put {% raw %} and {% endraw %} around text that only looks like Jinja"
    return "a template is given name, target, env and models; {{ models | json }} shows one"


def _printable(value: object) -> object:
    """A method or an iterator would be printed with its address."""
    if not isinstance(value, jinja2.Undefined) and (callable(value) or isinstance(value, Iterator)):
        raise TypeError("it prints a function or an iterator; call it, or add | list or | join")
    return value


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _strict(quote: Callable[[Any], str]) -> Callable[[Any], str]:
    def checked(value: object) -> str:
        if isinstance(value, jinja2.Undefined):
            str(value)  # raises the error that names what is missing
        if value is None and quote not in (QUOTING["python"], _json):
            raise TypeError("it quotes a value that is none; test for that with {% if %}")
        return quote(_printable(value))

    return checked


def _context(program: Program, target: Target, whole: Target) -> dict[str, Any]:
    """Plain data alone: confc's own classes are no part of the contract."""
    members = ((part, member) for member in whole.members for part in member.parts)
    choices = {
        "platforms": whole.platforms if len(whole.platforms) > 1 else None,
        "first_of": [_context(program, *m) for m in members if m[0].platform == target.platform],
    }
    return {
        "name": program.name,
        "target": {
            "name": target.name,
            "folder": target.code_name,
            "runtime": target.runtime,
            "version": show_version(target.version),
            "platform": target.platform,
            **{key: value for key, value in choices.items() if value},
            "workers": program.schema.value_of(target.settings, "workers"),
            "emit": list(target.emit),
        },
        "env": target.env,
        "models": [_model(deployment, program.schema) for deployment in target.deployments],
    }


def _model(deployment: Deployment, schema: SpecSchema) -> dict[str, Any]:
    model, ranges, declared = deployment.model, deployment.inputs, deployment.model.declared
    inputs = [
        {
            "name": name,
            "dtype": (declared[name].dtype or None) if name in declared else None,
            "shape": _plain(declared[name].shape) if name in declared else None,
            **{part: _plain(getattr(ranges.get(name), part, None)) for part in Shapes._fields},
        }
        for name in {**declared, **ranges}
    ]
    keys = [key for key in sorted(deployment.values) if not key.startswith("inputs.")]
    keys = [key for key in keys if schema.key(key).group == "setting"]
    return {
        "name": deployment.name,
        "path": model.path,
        "params": model.params,
        "format": model.dialect,
        **{key: deployment.get(key) for key in ("device", "backend", "engine", "architecture")},
        "inputs": inputs,
        "outputs": list(
            deployment.get("outputs") or (model.info.output_names if model.info else ())
        ),
        "settings": {k: _plain(deployment[k]) for k in keys if deployment[k] is not None},
    }


def _plain(value: object) -> object:
    if isinstance(value, tuple):
        return list(map(_plain, value))
    return int(value) if isinstance(value, Size) else value
