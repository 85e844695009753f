"""Builds virtual environments, and extension modules that need no headers."""

import sys
from pathlib import Path

from support.desk import compile_library, run

PYTHON = Path(sys.executable).resolve()
VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"
SITE = f"venv/lib/python{VERSION}/site-packages"

# A PyModuleDef, as far as it has to be filled in.
_MODULE = """
void *PyModule_Create2(void *definition, int version);
static struct {{ long count; void *base[4]; const char *name, *doc; long size; void *rest[5]; }}
    module = {{.count = 1, .name = "{name}", .size = -1}};
void *PyInit_{name}(void) {{ {body} return PyModule_Create2(&module, 3); }}
"""


def make_venv(folder, *options):
    run(PYTHON, "-m", "venv", "--without-pip", *options, folder)


def extension(path, body="", *flags):
    """`body` runs when it is imported."""
    source = _MODULE.format(name=Path(path).name.partition(".")[0], body=body)
    return compile_library(path, source, *flags)
