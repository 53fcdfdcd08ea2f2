"""Whether a pod's image was edited, and its status still describes the container before.

The names alone cannot tell: a runtime reports any one of the tags that an image has on the node.
"""

import re

from healthkit import Context
from healthkit.toolkit import Container, dig, int_at, managed_fields, maps_at, parse_time, text_at

# Time to stop a container and pull another. If the names still differ after that, they name one image.
_LONGEST_SWAP_SECONDS = 600


def runs_an_earlier_image(container: Container, context: Context) -> bool:
    pod, wanted, running = container.pod, text_at(container.spec, "image"), text_at(container.status, "image")
    if not (wanted and running and container.is_running) or int_at(pod, "metadata", "generation") == 1:
        return False
    name, _, digest = wanted.partition("@")
    if digest in running + text_at(container.status, "imageID") if digest else _in_full(name) == _in_full(running):
        return False
    if edits := list(filter(None, map(parse_time, _times_of_writes(container)))):
        created, started = parse_time(dig(pod, "metadata", "creationTimestamp")), parse_time(container.started_at)
        edited = max(edits)
        return (
            edited != created
            and edited >= (started or edited)
            and (context.now - edited).total_seconds() < _LONGEST_SWAP_SECONDS
        )
    # With no record of its writes, only another name or tag counts, and only on a pod that no controller made.
    is_comparable = not digest and "sha256:" not in running and not maps_at(pod, "metadata", "ownerReferences")
    return is_comparable and _in_full(name).rpartition("/")[2] != _in_full(running).rpartition("/")[2]


def _times_of_writes(container: Container) -> list[str]:
    path = ("spec", "initContainers" if container.is_init else "containers", (("name", container.name),), "image")
    return [each.time for each in managed_fields(container.pod) if each.fields.has(*path)]


def _in_full(image: str) -> str:
    """Without Docker Hub's prefixes, and with the tag that is meant when none is given."""
    image = re.sub(r"^((index\.)?docker\.io/)?(library/)?", "", image)
    return image if ":" in image.rpartition("/")[2] else f"{image}:latest"
