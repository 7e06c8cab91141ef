"""%%gpujob, which `%load_ext gpujob` adds to IPython and Jupyter."""

import ast
import sys
from typing import Any

from ._errors import Error, RequestError
from ._job import Event
from ._result import Result
from ._terminal import printable

_MODES = ("run", "check", "profile", "bench")
_USAGE = "write %%gpujob [NAME =] run|check|profile|bench(OPTION=VALUE, ...)"


def load_ipython_extension(shell: Any) -> None:
    from IPython.core.error import UsageError
    from IPython.core.magic import no_var_expand

    def gpujob(line: str, cell: str) -> Result:
        """Runs the cell as a CUDA kernel or a whole program, and shows it with the findings.

        %%gpujob
        %%gpujob check
        %%gpujob result = run(threads=n, args={"x": x, "n": n})

        The options are those of gpujob.run, and `client` for a gpujob.Client of your own.
        """
        try:
            name, options = _read_line(line, shell.user_ns)
            result = _run_cell(cell, options)
        except Error as error:
            raise UsageError(str(error)) from None  # It shows without a traceback.
        if name:
            shell.user_ns[name] = result
        return result

    # IPython would take the braces of a dict for its own.
    shell.register_magic_function(no_var_expand(gpujob), "cell")


def _read_line(line: str, variables: dict[str, Any]) -> tuple[str | None, dict[str, Any]]:
    """The variable to set, if any, and the options."""
    try:
        (statement,) = ast.parse(line.strip() or "run").body
    except (SyntaxError, ValueError):
        raise RequestError(_USAGE) from None
    match statement:
        case ast.Assign(targets=[ast.Name(id=name)], value=call):
            target: str | None = name
        case ast.Expr(value=call):
            target = None
        case _:
            raise RequestError(_USAGE)
    match call:
        case ast.Name(id=mode) if mode in _MODES:
            return target, {"mode": mode}
        case ast.Call(func=ast.Name(id=mode), args=[]) if mode in _MODES:
            # The notebook may have a variable that is named like the mode, or like `dict`.
            call.func = ast.copy_location(ast.Name("<options>", ast.Load()), call)
            code = compile(ast.Expression(call), "%%gpujob", "eval")
            options = eval(code, variables | {"<options>": dict})
            if options.setdefault("mode", mode) != mode:
                raise RequestError(f"`mode` does not go with `{mode}`")
            return target, options
    raise RequestError(_USAGE)


def _run_cell(cell: str, options: dict[str, Any]) -> Result:
    client = options.pop("client", None) or sys.modules["gpujob"]
    usual = {"filename": "cell.cu", "include_dirs": ["."]}
    # The empty line stands for the magic's, so that lines have the cell's own numbers.
    job = client.submit("\n" + cell, **usual | options)
    result: Result = job._follow(_show)
    result._was_printed = True
    return result


def _show(event: Event) -> None:
    if event.kind in ("stdout", "stderr"):
        print(printable(event.text, live=True), end="", file=getattr(sys, event.kind), flush=True)
