"""A release's public surface: writing it down, and finding what today's package lacks of it.

COMMIT.names.txt has each module in brackets, and under it each public name, with its parameters
if it is called. A default that is no plain value is written as `...`.
COMMIT.interfaces.json has the commands, registered functions, factories and project.yml.
"""

import ast
import inspect
import json
import math
import textwrap
import tomllib
from enum import Enum, EnumType
from functools import cache, cached_property, reduce
from importlib import import_module
from inspect import Parameter, Signature
from pkgutil import resolve_name
from typing import get_args, get_type_hints

import spacy
import srsly
from spacy.tokens.underscore import Underscore
from typer.main import get_command

PACKAGE = "spacy_bertentity"
_PROTOCOLS = {"__call__", "__contains__", "__enter__", "__exit__", "__getitem__", "__iter__"}
_PROTOCOLS |= {"__len__", "__next__", "__add__", "__or__", "__bool__"}
_POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
_VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


def write(root, stem):
    """Of the imported package, whose checkout is `root`."""
    modules = {}
    for path in (root / PACKAGE).rglob("*.py"):
        name = ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__")
        modules[name] = sorted(_lines(import_module(name), ast.parse(path.read_text("utf-8"))))
    text = "\n".join("\n".join([f"[{name}]", *modules[name], ""]) for name in sorted(modules))
    stem.with_suffix(".names.txt").write_text(text, "utf-8")
    lines = (f"{json.dumps(k)}: {json.dumps(v)}" for k, v in sorted(interfaces(root).items()))
    stem.with_suffix(".interfaces.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


# Python's names.


def broken_names(text, instances=()):
    """What no longer holds of a names file. The classes of `instances` are checked on them."""
    examples = {type(instance): instance for instance in instances}
    for block in text.strip().split("\n\n"):
        heading, *lines = block.splitlines()
        module_name = heading.strip("[]")
        try:
            module = import_module(module_name)
        except ImportError as error:
            yield f"{module_name}: cannot be imported ({error})"
            continue
        for line in lines:
            name, bracket, parameters = line.partition("(")
            problems = _broken_name(module, name, bracket + parameters, examples)
            yield from (f"{module_name}.{name}: {problem}" for problem in problems)


def _broken_name(module, name, parameters, examples):
    *path, last = name.split(".")
    try:
        owner = reduce(getattr, path, module)
        if path and not parameters and owner not in examples and last in _attributes(owner):
            return
        found = getattr(examples.get(owner, owner), last)
    except AttributeError:
        yield "is missing"
        return
    if not parameters:
        if path and _is_method(owner, last):
            yield "has become a method"
    elif not callable(found):
        yield "cannot be called"
    elif path and owner not in examples:
        yield from _broken_parameters(parameters, _method_signature(owner, last))
    else:
        yield from _broken_parameters(parameters, inspect.signature(found))


def _broken_parameters(written, signature):
    """Every call that was right must still be, and mean the same."""
    old, new = _parsed(written).parameters, signature.parameters
    positional = [name for name, own in new.items() if own.kind in _POSITIONAL]
    for place, (name, before) in enumerate(old.items()):
        now = new.get(name)
        if before.kind in _VARIADIC:
            if all(own.kind != before.kind for own in new.values()):
                yield f"no longer takes {before}"
        elif now is None or now.kind in _VARIADIC:
            yield f"no longer takes '{name}'"
        elif before.kind in _POSITIONAL and positional[place : place + 1] != [name]:
            yield f"'{name}' is no longer argument {place + 1}"
        elif now.kind == Parameter.POSITIONAL_ONLY != before.kind:
            yield f"'{name}' can no longer be named"
        elif before.default is not Parameter.empty and now.default is Parameter.empty:
            yield f"'{name}' has lost its default"
        elif before.default not in (Parameter.empty, ...) and now.default != before.default:
            yield f"'{name}' defaults to {now.default!r}, not {before.default!r}"
    for name, now in new.items():
        if name not in old and now.kind not in _VARIADIC and now.default is Parameter.empty:
            yield f"needs the new '{name}'"


def _lines(module, tree):
    names = {name for name in _defined(tree.body) if not name.startswith("_")}
    for name in names | set(getattr(module, "__all__", ())):
        value = getattr(module, name)
        if inspect.isclass(value) and _is_ours(value):
            yield from _class_lines(name, value)
        elif inspect.isroutine(value):
            yield name + _written(inspect.signature(value))
        else:
            yield name


def _defined(statements):
    for node in statements:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            for target in getattr(node, "targets", None) or [node.target]:
                stored = (own for own in ast.walk(target) if isinstance(own, ast.Name))
                yield from (own.id for own in stored if isinstance(own.ctx, ast.Store))
        elif isinstance(node, ast.If | ast.Try) and "TYPE_CHECKING" not in ast.unparse(node):
            yield from _defined([*node.body, *node.orelse])


def _class_lines(name, cls):
    """What other libraries' base classes add is left out, as it changes with their versions."""
    if issubclass(cls, Enum):
        yield from (name, *(f"{name}.{member}" for member in cls.__members__))
        return
    members = {key: own for base in _our_bases(cls)[::-1] for key, own in vars(base).items()}
    is_built = members.keys() & {"__init__", "__new__"} and not getattr(cls, "_is_protocol", False)
    yield name + (_written(inspect.signature(cls)) if is_built else "")
    for key in members.keys() | _attributes(cls):
        if not key.startswith("_") or key in _PROTOCOLS:
            is_method = _is_method(cls, key)
            yield f"{name}.{key}" + (_written(_method_signature(cls, key)) if is_method else "")


@cache
def _attributes(cls):
    """What only its instances need have: fields, and whatever is assigned as `self.x`."""
    names = set()
    for base in _our_bases(cls):
        names |= inspect.get_annotations(base).keys()
        for node in ast.walk(ast.parse(textwrap.dedent(inspect.getsource(base)))):
            match node:
                case ast.Attribute(value=ast.Name(id="self"), ctx=ast.Store()):
                    names.add(node.attr)
    return names


def _our_bases(cls):
    return [base for base in getattr(cls, "__mro__", ()) if _is_ours(base)]


def _is_ours(cls):
    return cls.__module__.partition(".")[0] == PACKAGE


def _is_method(cls, name):
    member = inspect.getattr_static(cls, name, None)
    is_data = name in _attributes(cls) or isinstance(member, cached_property)
    return inspect.isroutine(member) and not is_data


def _method_signature(cls, name):
    """As it is called on an instance."""
    signature, member = inspect.signature(getattr(cls, name)), getattr(cls, name)
    if inspect.ismethod(member) or isinstance(
        inspect.getattr_static(cls, name, None), staticmethod
    ):
        return signature
    parameters = list(signature.parameters.values())
    has_self = parameters and parameters[0].kind in _POSITIONAL
    return Signature(parameters[1:] if has_self else parameters)


def _written(signature):
    parameters = [
        Parameter(own.name, own.kind, default=own.default if _is_plain(own.default) else ...)
        for own in signature.parameters.values()
    ]
    return str(Signature(parameters)).replace("=Ellipsis", "=...")


def _parsed(written):
    return inspect.signature(eval(f"lambda {written[1:-1]}: None", {}))


def _is_plain(value):
    if type(value) is tuple:
        return all(map(_is_plain, value))
    if type(value) is float:
        return math.isfinite(value)
    return value is Parameter.empty or value is None or type(value) in (bool, int, str)


# All that is reached without an import.


def interfaces(root):
    """Flat, so that whatever a later version adds is a new key."""
    app = resolve_name(f"{PACKAGE}.cli:app")
    found = dict(_commands("command bertentity", get_command(app)))
    found |= dict(_entry_points(root)) | dict(_factories(root))
    extensions = (name for name in Underscore.span_extensions if name.startswith("link_"))
    found |= {f"extension Span._.{name}": True for name in extensions}
    project = srsly.read_yaml(root / "project.yml")
    found |= {f"project command {command['name']}": True for command in project["commands"]}
    found |= {f"project workflow {name}": True for name in project["workflows"]}
    found |= {f"project variable {name}": value for name, value in project["vars"].items()}
    presets = (path.relative_to(root).as_posix() for path in root.glob("configs/**/*.cfg"))
    return json.loads(json.dumps(found | {f"preset {name}": True for name in presets}))


def broken_interfaces(released, current):
    for key, before in released.items():
        if key not in current:
            yield f"{key}: is missing"
        elif key.startswith("registered "):
            problems = _broken_parameters(before, _parsed(current[key]))
            yield from (f"{key}: {problem}" for problem in problems)
        elif current[key] != before:
            yield f"{key}: is {current[key]}, not {before}"
    for key, now in current.items():
        is_needed = isinstance(now, dict) and now.get("required")
        if is_needed and key not in released and key.rpartition(" ")[0] in released:
            yield f"{key}: is new, and required"


def _commands(name, command):
    yield name, True
    if command.context_settings.get("allow_extra_args"):
        yield f"{name} [MORE]...", True
    arguments, hints = 0, get_type_hints(command.callback) if command.callback else {}
    for own in command.params:
        is_argument = own.param_type_name == "argument"
        arguments += is_argument
        usage = {"required": True} if own.required else {"default": own.default}
        if own.multiple or own.nargs != 1:
            usage["many"] = True
        if getattr(own, "is_flag", False):
            usage["flag"] = True
        for spelling in [f"ARGUMENT-{arguments}"] if is_argument else own.opts + own.secondary_opts:
            yield f"{name} {spelling}", json.loads(json.dumps(usage, default=str))
            for choice in _choices(hints.get(own.name)):
                yield f"{name} {spelling}={choice}", True
    for word, subcommand in getattr(command, "commands", {}).items():
        yield from _commands(f"{name} {word}", subcommand)


def _choices(hint):
    if isinstance(hint, EnumType):
        return [member.value for member in hint]
    if isinstance(hint, str):  # of a Literal
        return [hint]
    return [choice for part in get_args(hint) for choice in _choices(part)]


def _entry_points(root):
    project = _project(root)
    for name, target in project["scripts"].items():
        yield f"script {name}", callable(resolve_name(target))
    yield from ((f"extra {name}", True) for name in project["optional-dependencies"])
    for group, points in project["entry-points"].items():
        for name, target in points.items():
            yield f"entry point {group} {name}", callable(resolve_name(target))
            if group != "spacy_factories":
                function = spacy.registry.get(group.removeprefix("spacy_"), name)
                yield f"registered {name}", _written(inspect.signature(function))


def _factories(root):
    nlp = spacy.blank("en")
    for name in _project(root)["entry-points"]["spacy_factories"]:
        meta = nlp.get_factory_meta(name)
        yield from ((f"factory {name} {key}", own) for key, own in meta.default_config.items())
        yield from ((f"factory {name} assigns {own}", True) for own in meta.assigns)
        weights = meta.default_score_weights.items()
        yield from ((f"factory {name} score {key}", weight) for key, weight in weights)


def _project(root):
    return tomllib.loads((root / "pyproject.toml").read_text("utf-8"))["project"]
