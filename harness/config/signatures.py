"""Reads the parameters of any callable."""

import dataclasses
import inspect
from collections.abc import Callable
from inspect import Parameter
from types import SimpleNamespace
from typing import Any, get_type_hints


def parameters_of(func: Callable[..., Any]) -> dict[str, Parameter]:
    """The parameters in order, with annotations evaluated and dataclass factories called."""
    try:
        declared = inspect.signature(func).parameters
    except ValueError:  # many builtins publish no signature
        return {"kwargs": Parameter("kwargs", Parameter.VAR_KEYWORD, annotation=Any)}
    # An inherited constructor's annotations use the names of the base class's module.
    module = inspect.getmodule(func.__init__ if inspect.isclass(func) else func)
    namespace = vars(module) if module else {}
    factories = {
        field.name: field.default_factory
        for field in (dataclasses.fields(func) if dataclasses.is_dataclass(func) else ())
        if field.default_factory is not dataclasses.MISSING
    }
    return {
        name: parameter.replace(
            annotation=_evaluate(parameter.annotation, namespace),
            default=factories[name]() if name in factories else parameter.default,
        )
        for name, parameter in declared.items()
    }


def _evaluate(annotation: Any, namespace: dict[str, Any]) -> Any:
    if annotation is Parameter.empty:
        return Any
    holder = SimpleNamespace(__annotations__={"value": annotation})
    try:
        return get_type_hints(holder, namespace, include_extras=True)["value"]
    except (NameError, AttributeError, SyntaxError, TypeError):  # meant for type checkers only
        return Any
