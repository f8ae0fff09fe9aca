"""Joins a template, the one that it extends and those that they include, as they are compiled.

Jinja would join them anew in every render: each block is then a generator with a context of its
own, and each piece of fixed text passes through all those around it. Joined, a part that is
included can also hold blocks.
"""

import re

import jinja2
from jinja2 import nodes
from jinja2.compiler import CodeGenerator, Frame
from jinja2.visitor import NodeTransformer

from confc.resources import resource_folder


class _Includer(NodeTransformer):
    def __init__(self, environment: jinja2.Environment) -> None:
        self.environment = environment

    def parsed(self, name: nodes.Expr) -> nodes.Template:
        tree: nodes.Template = self.visit(self.environment.parse(_source_of(name.as_const())))
        return tree

    def visit_Include(self, node: nodes.Include) -> nodes.Node:
        return nodes.Scope(self.parsed(node.template).body)


class _BlockFiller(NodeTransformer):
    def __init__(self, child: nodes.Template) -> None:
        self.blocks = {block.name: block for block in child.find_all(nodes.Block)}

    def visit_Block(self, node: nodes.Block) -> nodes.Node:
        if node.required and node.name not in self.blocks:
            raise jinja2.TemplateSyntaxError(f"the block {node.name} is required", node.lineno)
        return self.generic_visit(nodes.Scope(self.blocks.pop(node.name, node).body))


class FlatteningGenerator(CodeGenerator):
    def visit_Template(self, node: nodes.Template, frame: Frame | None = None) -> None:
        includer = _Includer(self.environment)
        node = includer.visit(node)
        if extends := node.find(nodes.Extends):
            filler = _BlockFiller(node)
            base = filler.visit(includer.parsed(extends.template))
            for name, block in filler.blocks.items():
                self.fail(f"the base template has no block {name}", block.lineno)
            unused = nodes.Extends, nodes.Block, nodes.Output
            settings = [part for part in node.body if not isinstance(part, unused)]
            node = nodes.Template([nodes.Scope([*settings, *base.body])])
        node.set_environment(self.environment)
        super().visit_Template(node, frame)


def with_parts(source: str) -> str:
    """All the text that a template is compiled from."""
    names = re.findall(r'{% (?:extends|include) "(.*?)"', source)
    return "".join([source, *(with_parts(_source_of(name)) for name in names)])


def _source_of(template: str) -> str:
    return (resource_folder("templates") / template).read_text("utf-8")
