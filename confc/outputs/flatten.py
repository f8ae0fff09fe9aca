"""Joins a template and the one that it extends into one, when they are compiled.

Jinja would join them anew in every render: each block is then a generator with a context of its
own, and each piece of fixed text passes through all those around it.
"""

import jinja2
from jinja2 import nodes
from jinja2.compiler import CodeGenerator, Frame
from jinja2.visitor import NodeTransformer

from confc.resources import resource_folder


class _BlockFiller(NodeTransformer):
    def __init__(self, child: nodes.Template) -> None:
        self.blocks = {block.name: block for block in child.find_all(nodes.Block)}

    def visit_Block(self, node: nodes.Block) -> nodes.Node:
        if node.required and node.name not in self.blocks:
            raise jinja2.TemplateSyntaxError(f"the block {node.name} is required", node.lineno)
        return self.generic_visit(nodes.Scope(self.blocks.pop(node.name, node).body))


class FlatteningGenerator(CodeGenerator):
    def visit_Template(self, node: nodes.Template, frame: Frame | None = None) -> None:
        if extends := node.find(nodes.Extends):
            filler = _BlockFiller(node)
            base = filler.visit(self.environment.parse(source_of(extends.template.as_const())))
            for name, block in filler.blocks.items():
                self.fail(f"the base template has no block {name}", block.lineno)
            unused = nodes.Extends, nodes.Block, nodes.Output
            settings = [part for part in node.body if not isinstance(part, unused)]
            node = nodes.Template([nodes.Scope([*settings, *base.body])])
            node.set_environment(self.environment)
        super().visit_Template(node, frame)


def source_of(template: str) -> str:
    return (resource_folder("templates") / template).read_text("utf-8")
