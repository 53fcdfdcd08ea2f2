"""Records what a live object goes through, as a case with `steps`."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from healthkit.checks.evaluator import Evaluator
from healthkit.checks.yaml_node import Node
from healthkit.cluster import Cluster, ClusterError
from healthkit.cluster.limit import Limit
from healthkit.kit.following import follow
from healthkit.kit.lifecycle import GateAnswer, Player, all_observed
from healthkit.kit.scene import Scene
from healthkit.kit.steps import read_steps
from healthkit.kit.trimming import Trimmer, distinct_objects
from healthkit.live.reader import read_all, read_one
from healthkit.live.select import Selection
from healthkit.live.session import LOOKUP_SECONDS, Session
from healthkit.model.errors import HealthkitError
from healthkit.model.identity import ObjectRef
from healthkit.model.ownership import beside, namespace_of
from healthkit.model.resource import Resource, int_at, uid_of, version_of
from healthkit.model.ruling import Outcome
from healthkit.model.times import format_time
from healthkit.redaction import Redactor, is_secret
from healthkit.redaction.secrets import secrets_used_by

MOST_STEPS = 200
_TRIMMING_SECONDS, _SECRETS_SECONDS = 30.0, 5.0

Json = dict[str, Any]


class _Moment(NamedTuple):
    scene: Scene
    applies: bool
    words: str


def record(session: Session, selection: Selection, evaluator: Evaluator, *, past_the_gate: bool) -> Json:
    """The case. It ends when the gate passes or fails, unless `past_the_gate`, and at the deadline or a stop."""
    cluster = session.until_deadline(LOOKUP_SECONDS)
    (query,) = selection.queries(cluster)
    ref = query.ref
    # This also raises if RBAC forbids the read, which waiting would not mend.
    if read_one(cluster, ref) is None:
        session.reporter.note(f"waiting for {ref} to be created")
    moments = list(_moments(session, ref, evaluator, past_the_gate))
    if not moments:
        place = f' in the namespace "{ref.namespace}"' if ref.namespace else ""
        raise HealthkitError(f"nothing was recorded: no {ref} was seen{place}")
    ended = session.clock.utc()
    trimmer = Trimmer(evaluator, _TRIMMING_SECONDS)
    scenes = trimmer.with_needed_objects([each.scene for each in moments])
    objects = distinct_objects(scenes)
    secrets = _secrets_used_by(objects, session.cluster)
    redactor = Redactor([*objects, *(each for each in secrets if isinstance(each, dict))])
    # A sentence may quote a Secret that could not be read, and so cannot be masked.
    is_masked = not any(isinstance(each, ClusterError) for each in secrets)
    scenes = trimmer.with_needed_fields(scenes, redactor, quotes_sentences=is_masked)
    changes = list(_changes([each._replace(scene=scene) for each, scene in zip(moments, scenes, strict=True)]))
    steps = _with_answers(changes, scenes[0].now, ended, evaluator, past_the_gate)
    if (recorded := steps[-1]["expect"]) != moments[-1].words and not past_the_gate:
        why = "" if is_masked else ": messages are left out, since a Secret that they might quote cannot be read"
        session.reporter.warn(f'the case ends in "{recorded}", but the object ended in "{moments[-1].words}"{why}')
    return {"name": f"{ref}, recorded at {format_time(ended)}", "now": format_time(scenes[0].now), "steps": steps}


def _moments(session: Session, ref: ObjectRef, evaluator: Evaluator, past_the_gate: bool) -> Iterator[_Moment]:
    player, last, was_absent = Player(evaluator), None, False
    shown: object = None
    said, count = "", 0
    with closing(follow(session, ref)) as scenes:
        for scene in scenes:
            if last and (scene is None or uid_of(scene.resource) != uid_of(last.resource)):
                session.reporter.note(f"{ref} was deleted")
                return
            if scene is None:
                was_absent = True
                continue
            for each, applies in _with_its_apply(scene, last, was_absent):
                answer = player.show(each, applies=applies)
                if (news := _gist(answer)) != shown or applies:
                    shown, count = news, count + 1
                    yield _Moment(each, applies, answer.words)
                if answer.words != said:
                    said = answer.words
                    session.reporter.note(f"{each.now:%H:%M:%S}  {said}  {answer.decision.message}".rstrip())
                if answer.decision.outcome is not Outcome.WAIT and not past_the_gate:
                    return
            last = scene
            if count >= MOST_STEPS:
                session.reporter.warn(f"stopped, since a recording takes at most {MOST_STEPS} changes")
                return


def _with_its_apply(scene: Scene, last: Scene | None, was_absent: bool) -> Iterator[tuple[Scene, bool]]:
    """A new spec counts as applied by a sync. Its controller may have answered before we saw it."""
    if scene.resource.get("spec") != last.resource.get("spec") if last else was_absent:
        written = {key: each for key, each in scene.resource.items() if key != "status"}
        written |= {"status": last.resource["status"]} if last and "status" in last.resource else {}
        yield replace(last or scene, now=scene.now, resource=written), True
    yield scene, False


def _gist(answer: GateAnswer) -> object:
    """What must differ for a scene to be worth a step. Its neighbours in the namespace change all the time."""
    objects = [*(each.resource for each in all_observed(answer.seen)), *answer.pods]
    causes = {(each.object, each.reason) for each in answer.causes}
    return answer.words, answer.seen.verdict.reason, answer.seen.resource, list(map(version_of, objects)), causes


def _secrets_used_by(objects: Sequence[Resource], cluster: Cluster) -> list[Resource | ClusterError | None]:
    """With their values, to mask those. They are read even after the deadline or a stop."""
    refs = {beside(each, "Secret", name) for each in objects if namespace_of(each) for name in secrets_used_by(each)}
    refs |= {ObjectRef.of(each) for each in objects if is_secret(each)}
    return list(read_all(cluster.limited(Limit(time.monotonic() + _SECRETS_SECONDS)), refs).values())


def _changes(moments: Sequence[_Moment]) -> Iterator[Json]:
    """The steps without their answers."""
    began = moments[0].scene.now
    # A step gives a new object a namespace, which one of the whole cluster must not keep.
    last, status = Scene(began, {"metadata": {"namespace": None}}, {}), ""
    for scene, applies, words in moments:
        patch = dict(sorted(_patch(last.resource, scene.resource).items()))
        if "spec" in patch and (generation := int_at(scene.resource, "metadata", "generation")):
            # Without it, the step would raise the generation even where the server has not.
            patch["metadata"] = {**patch.get("metadata", {}), "generation": generation}
        step = {"status": patch.pop("status")} if isinstance(patch.get("status"), dict) else {}
        step = {"apply" if applies else "patch": patch, **step} if patch or applies else step
        if changed := [key for key, each in scene.related.items() if each != last.related.get(key)]:
            step["related"] = [_named_patch(last.related.get(key, {}), scene.related[key]) for key in changed]
        if gone := [str(ObjectRef.of(each)) for key, each in last.related.items() if key not in scene.related]:
            step["gone"] = gone
        # Time alone can change a verdict. What the gate's timers change gets its step later.
        if step or words.split()[0] != status:
            yield {"at": _since(began, scene.now), **step}
        last, status = scene, words.split()[0]


def _named_patch(old: Resource, new: Resource) -> Resource:
    ref, patch = ObjectRef.of(new), _patch(old, new)
    names = {"name": ref.name} | ({"namespace": ref.namespace} if ref.namespace else {})
    metadata = names | patch.pop("metadata", {})
    return {"apiVersion": ref.api_version, "kind": ref.kind, "metadata": metadata, **patch}


def _patch(old: Json, new: Json) -> Json:
    """The merge patch that turns one into the other."""
    patch = {
        key: _patch(old[key], value) if isinstance(value, dict) and isinstance(old.get(key), dict) else value
        for key, value in new.items()
        if value != old.get(key)
    }
    return patch | {key: None for key in old if key not in new}


def _since(began: datetime, moment: datetime) -> str:
    return f"{(moment - began).total_seconds():f}".rstrip("0").removesuffix(".") + "s"


def _with_answers(
    changes: list[Json], began: datetime, ended: datetime, evaluator: Evaluator, past_the_gate: bool
) -> list[Json]:
    """Plays the steps as `healthkit test` will, and has each expect what came of it."""
    nodes = Node.of([{**each, "expect": "Unknown wait"} for each in changes], "the recording").items()
    played = read_steps(nodes, Scene(began, {}, {}), Path())
    player = Player(evaluator)
    answered: list[tuple[Json, GateAnswer]] = []
    for change, step in [*zip(changes, played, strict=True), ({}, None)]:
        if early := player.wait_until(step.scene.now if step else ended + timedelta(microseconds=1)):
            answered.append(({"at": _since(began, early.now)}, early))
        if step:
            answered.append((change, player.show(step.scene, applies=step.applies)))
    if not past_the_gate:
        decided = (number for number, (_, it) in enumerate(answered, 1) if it.decision.outcome is not Outcome.WAIT)
        answered = answered[: next(decided, None)]
    return [{**change, **_expectation(answer, is_last=answer is answered[-1][1])} for change, answer in answered]


def _expectation(answer: GateAnswer, *, is_last: bool) -> Json:
    roots = {(str(it.object), it.reason) for it in answer.causes if it.certain and not (it.causes or it.remark)}
    if not roots or not (is_last or answer.decision.outcome is Outcome.FAIL):
        return {"expect": answer.words}
    return {"expect": answer.words, "causes": [{"object": name, "reason": reason} for name, reason in sorted(roots)]}
