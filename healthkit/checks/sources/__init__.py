"""The places that checks are read from."""

from os import PathLike

from healthkit.model.resource import Resource

Customization = str | PathLike[str] | Resource | list[Resource]
