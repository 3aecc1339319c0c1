"""The packages of the `learn` extra, which a plain install lacks."""

from importlib.util import find_spec

from nfvopt.model.errors import UnsupportedError


def require_extra(purpose: str, *packages: str) -> None:
    for package in packages:
        if find_spec(package) is None:
            remedy = 'run pip install "nfvopt[learn]"'
            raise UnsupportedError(f"{purpose} needs {package}, which is not installed; {remedy}")
