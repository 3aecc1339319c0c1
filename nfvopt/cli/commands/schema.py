import json

from nfvopt.instances.files import instance_schema


def command() -> None:
    """Print the JSON Schema of instance files."""
    print(json.dumps(instance_schema(), indent=2))
