"""Every check and plugin that an evaluator knows, and the order in which they are asked."""

import copy
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from operator import methodcaller
from pathlib import Path
from traceback import walk_tb
from typing import NamedTuple

from healthkit.checks import locks
from healthkit.checks.definitions import Definitions, Lookup, lookup_among
from healthkit.checks.entry import Context, Entry, Level, RelationsFile
from healthkit.checks.generic import generic
from healthkit.checks.patterns import lacks_its_group, matches, specificity
from healthkit.checks.plugins.api import Diagnosis, Kind
from healthkit.checks.plugins.kinds import Kinds
from healthkit.checks.plugins.loading import BUNDLED, Plugin, bundled_plugin, installed, load_plugin
from healthkit.checks.plugins.python import PythonEntry
from healthkit.checks.plugins.results import describe_error
from healthkit.checks.sources import Customization
from healthkit.checks.sources.tree import bundled
from healthkit.model.errors import HealthkitError
from healthkit.model.identity import group_of, is_built_in
from healthkit.model.resource import Resource
from healthkit.model.verdict import NO_STATUS, Status, Verdict

_MOST_CACHED_KINDS = 10_000


class Registered(NamedTuple):
    """A bundled diagnosis runs without the guards that an installed plugin's gets."""

    diagnosis: Diagnosis
    is_bundled: bool


class Registry:
    def __init__(self, customizations: Iterable[Customization] = (), disable_plugins: Iterable[str] = ()) -> None:
        self.warnings: list[str] = []
        self.broken_plugins: dict[str, str] = {}
        self.definitions = Definitions(lookup_among(()))
        self._disabled = frozenset(disable_plugins)
        self._under_test: Sequence[Entry] = ()
        with locks.loading:
            by_path = [self._read(customization) for customization in customizations]
            self._plugins = self._load_plugins()
        self.kinds = Kinds(self._all_kinds)
        self.diagnoses_for = lru_cache(_MOST_CACHED_KINDS)(partial(self._matching, methodcaller("diagnoses")))
        self.findings_for = lru_cache(_MOST_CACHED_KINDS)(partial(self._matching, methodcaller("findings")))
        # Sorting is stable, so this order settles ties: a later path first, and plugins by name.
        found = [entry for entries in reversed(by_path) for entry in entries]
        found += [entry for plugin in self._plugins for entry in plugin.entries]
        self._entries, self._relations = _checks_among(found), _relations_among(found)
        self._warn_of_equal_plugins()
        self._warn_of_missing_groups()

    def chain(self, group_kind: str) -> list[Entry]:
        """The checks for a kind, in the order of precedence. The last is the generic one."""
        with locks.loading:
            candidates = self._entries + _checks_among(bundled().entries_for(group_kind))
        definitions: Definitions | None = self.definitions
        if is_built_in(group_of(group_kind)):
            candidates += self._built_in_checks()
            definitions = None
        last = PythonEntry("*", partial(generic, definitions=definitions), Level.GENERIC, "generic")
        found = in_precedence(entry for entry in candidates if matches(entry.kind, group_kind))
        first = [entry for entry in self._under_test if matches(entry.kind, group_kind)]
        return [*first, *(entry for entry in found if not any(_is_same(entry, each) for each in first)), last]

    def entries(self) -> list[Entry]:
        """All but the generic check, in the order of precedence."""
        return in_precedence(self._entries + _checks_among(bundled().entries()) + self._built_in_checks())

    def relations(self) -> list[RelationsFile]:
        """Each relations.yaml, in the order of precedence."""
        with locks.loading:
            return _relations_among(in_precedence([*self._relations, *bundled().relations()]))

    def put_first(self, entries: Sequence[Entry]) -> None:
        """`healthkit test` calls this on its own copy, so that the files beside a case go before all others."""
        self._under_test, others = _checks_among(entries), self.kinds
        if relations := _relations_among(entries):
            self.kinds = Kinds(lambda: [*(each.declared for each in relations), *others.all])

    def plugin_names(self) -> list[str]:
        """The installed plugins that are in use."""
        return [plugin.name for plugin in self._plugins]

    def customized_kinds(self) -> list[str]:
        """Those for which the user has given a check or relations."""
        return sorted({entry.kind for entry in (*self._entries, *self._relations) if entry.level is Level.OPERATOR})

    def plugin_folders(self) -> list[Path]:
        return [folder for plugin in self._plugins for folder in plugin.folders]

    def with_lookup(self, lookup: Lookup) -> "Registry":
        """A copy whose generic check asks `lookup` for the CRDs that the user did not give."""
        informed = copy.copy(self)
        given, *earlier = self.definitions.lookups
        informed.definitions = Definitions(given, lookup, *earlier)
        return informed

    def has_check(self, group_kind: str) -> bool:
        return len(self.chain(group_kind)) > 1

    def _read(self, customization: Customization) -> list[Entry]:
        # It brings in the reader of every format, and most commands are given no customization.
        from healthkit.checks.sources.customization import read_customization

        return read_customization(customization, self.warnings)

    def _all_kinds(self) -> list[Kind]:
        kinds, relations = [], self.relations()
        for level, plugins in ((Level.OPERATOR, []), (Level.PLUGIN, self._plugins), (Level.BUNDLED, self._bundled())):
            said = [each.declared for each in relations if each.level is level]
            with locks.loading:
                said += (kind for plugin in plugins for kind in plugin.kinds())
            kinds += sorted(said, key=lambda kind: specificity(kind.kind), reverse=True)
        return kinds

    def _bundled(self) -> list[Plugin]:
        """They are imported on first use, which spares a plain `check` a tenth of its time."""
        with locks.loading:
            return [bundled_plugin(name) for name in BUNDLED if name not in self._disabled]

    def _built_in_checks(self) -> list[Entry]:
        """The bundled checks of every other kind are in customizations/."""
        with locks.loading:
            entries = bundled_plugin("kubernetes").entries
        if "kubernetes" in self._disabled:
            return [PythonEntry(entry.kind, _without_its_check, Level.GENERIC, "generic") for entry in entries]
        return entries

    def _matching(self, offered: Callable[[Plugin], list[Diagnosis]], group_kind: str) -> list[Registered]:
        with locks.loading:
            return [
                Registered(diagnosis, is_bundled)
                for plugins, is_bundled in ((self._plugins, False), (self._bundled(), True))
                for plugin in plugins
                for diagnosis in offered(plugin)
                if matches(diagnosis.kind, group_kind)
            ]

    def _load_plugins(self) -> list[Plugin]:
        # An installed plugin may share a bundled one's name, since a release may add to those.
        plugins, names = [], set()
        for point in installed():
            taken = point.name in names
            names.add(point.name)
            if point.name in self._disabled:
                continue
            try:
                if taken:
                    raise HealthkitError(f"{point.value} uses the name of another plugin")
                plugins.append(load_plugin(point.name, point.load(), Level.PLUGIN, self.warnings))
            except (Exception, SystemExit) as error:
                is_ours = isinstance(error, HealthkitError)
                cause = str(error) if is_ours else describe_error(error) + _where(error, point.value)
                self.broken_plugins[point.name] = cause
                self.warnings.append(f"plugin {point.name} failed to load: {cause}")
        names |= BUNDLED.keys()
        for name in sorted(self._disabled - names):
            self.warnings.append(f"there is no plugin {name} to disable; the plugins are: {', '.join(sorted(names))}")
        return plugins

    def _warn_of_equal_plugins(self) -> None:
        claims: dict[str, dict[str, None]] = defaultdict(dict)
        for entry in self._entries:
            if entry.plugin:
                claims[entry.kind][entry.plugin] = None
        for kind, (first, *others) in claims.items():
            if others:
                self.warnings.append(f"plugins {', '.join([first, *others])} all check {kind}; {first} is asked first")

    def _warn_of_missing_groups(self) -> None:
        self.warnings += [
            f"{entry.source}: {entry.kind} is not in the core group, so its check will not run until it names its group"
            for entry in self._entries
            if lacks_its_group(entry.kind)
        ]


def in_precedence(entries: Iterable[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: (-entry.level, specificity(entry.kind)), reverse=True)


def _is_same(one: Entry, other: Entry) -> bool:
    """Whether one file was loaded twice. A bundled check's source is no path."""
    is_alike = (one.kind, one.level) == (other.kind, other.level)
    return is_alike and (one.level is Level.BUNDLED or Path(one.source).resolve() == Path(other.source).resolve())


def _without_its_check(resource: Resource, context: Context) -> Verdict:
    """The generic check passes a built-in kind whose status it cannot read, which a new Deployment's would be."""
    verdict = generic(resource, context)
    if verdict.reason != NO_STATUS:
        return verdict
    return Verdict(Status.UNKNOWN, "its check is in the plugin kubernetes, which is disabled", reason="CheckDisabled")


def _checks_among(entries: Iterable[Entry]) -> list[Entry]:
    return [entry for entry in entries if not isinstance(entry, RelationsFile)]


def _relations_among(entries: Iterable[Entry]) -> list[RelationsFile]:
    return [entry for entry in entries if isinstance(entry, RelationsFile)]


def _where(error: BaseException, target: str) -> str:
    """The deepest line in the plugin's own package: a line inside a library tells its author little."""
    package = target.partition(":")[0].partition(".")[0].strip()
    places = [
        f" ({frame.f_code.co_filename}:{line})"
        for frame, line in walk_tb(error.__traceback__)
        if str(frame.f_globals.get("__name__")).partition(".")[0] == package
    ]
    return places[-1] if places else ""
