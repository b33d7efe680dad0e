"""Decides how each API's runs are labelled: its specification, base paths and fault rules."""

from functools import cache, partial
from pathlib import Path

from restmeter import protos
from restmeter.config.fault_rules import FaultRules
from restmeter.config.settings import Settings
from restmeter.errors import RestmeterError, warn
from restmeter.faults.signatures import NO_RULES, parse_rules, rules_for
from restmeter.ingest.facts import Keep
from restmeter.ingest.labelling import Labelling
from restmeter.ingest.manifests import manifest_rules
from restmeter.ingest.operation_labels import needed_to_match
from restmeter.openapi import Specification, inference, load_specification
from restmeter.openapi.grpc_part import has_methods, is_reflected
from restmeter.openapi.inferred import is_inferred
from restmeter.openapi.loading import load_reflection, with_methods_of
from restmeter.proxy_addons.coverage.code_filter import CodeFilter
from restmeter.proxy_addons.reflection import DESCRIPTORS
from restmeter.store.database import Database
from restmeter.store.writer import Row

RUN_SPECIFICATION = "openapi.json"  # a replay keeps its suite's in the run folder
_SUFFIXES = ("json", "yaml", "yml")
_GRPC_SUFFIXES = ("proto", "binpb", "protoset")


class LabellingChooser:
    """Chooses the `Labelling` of each run during one load, and reads each file only once."""

    def __init__(self, settings: Settings, database: Database) -> None:
        self._settings, self._database = settings, database
        self.spec_at = cache(partial(load_specification, fetch=settings.remotes.fetch))
        self._stored_spec = cache(self._read_stored_spec)
        self._manifest_rules = cache(manifest_rules)
        self._find_specs = cache(find_specs)
        self._with_methods_of = cache(with_methods_of)
        self._chosen: dict[str, Specification] = {}  # by digest; their runs may not be stored yet
        self._reflections: dict[bytes, Specification] = {}
        written = settings.table.get("signatures")
        self._signature_rules = (
            None if written is None else parse_rules(written, str(settings.file))
        )

    def choose(
        self, api: str, apis_folder: Path | None, stored: Row | None, run_folder: Path | None = None
    ) -> Labelling:
        """What was said now, else what the API's or run's folder says, else what `stored` had."""
        said = self._settings.for_api(api)
        apis_folder = self._settings.apis_folder or apis_folder
        spec, base_paths = None, said.base_paths
        known: tuple[str, ...] = ()
        own_rules, from_manifest = said.rules, FaultRules()
        if paths := said.spec or (apis_folder and self._find_specs(apis_folder, api)):
            spec = self.spec_at(paths)
        elif run_folder and (run_folder / RUN_SPECIFICATION).is_file():
            spec = self.spec_at(run_folder / RUN_SPECIFICATION)
            if is_inferred(spec):
                known, spec = tuple(operation.name for operation in spec.operations), None
        if not spec or not has_methods(spec.document):
            spec = self._completed(spec, stored["spec_id"] if stored else None, run_folder)
        if spec:
            self._chosen[spec.digest] = spec
        if stored:
            base_paths = base_paths or tuple(stored["base_paths"])
            own_rules = own_rules.over(FaultRules.from_json(stored["own_rules"]))
            from_manifest = FaultRules.from_json(stored["manifest_rules"])
        if apis_folder and (apis_folder / api).is_dir():
            from_manifest = self._manifest_rules(apis_folder / api)
        signature_rules = stored["signature_rules"] if stored else NO_RULES
        if self._signature_rules is not None:
            signature_rules = rules_for(api, self._signature_rules)
        code = said.application_code
        if code is None:
            code = tuple(stored["application_code"] or ()) if stored else ()
        ignore_case = said.ignore_case
        if ignore_case is None:
            ignore_case = bool((stored and stored["ignore_case"]) or (spec and spec.ignores_case))
        before = _stored_filter(stored) if stored else CodeFilter()
        code_filter = CodeFilter(
            before.include if said.code_include is None else said.code_include,
            before.exclude if said.code_exclude is None else said.code_exclude,
        )
        rules = own_rules, from_manifest, signature_rules
        return Labelling(api, spec, base_paths, *rules, code, ignore_case, code_filter, known)

    def needs_of_copy(self, run: Row) -> Keep:
        """How much of its requests it takes to label a run of the study attached as `other`."""
        paths = self._settings.for_api(run["api"]).spec
        if not paths and (folder := self._settings.apis_folder):
            paths = self._find_specs(folder, run["api"])
        if paths:
            return needed_to_match(self.spec_at(paths))
        if not run["spec_id"] and run.get("survey_version") != inference.VERSION:
            return Keep.ALL
        return needed_to_match(run["spec_id"] and self._stored_spec(run["spec_id"], "other."))

    def as_stored(self, run: Row) -> Labelling:
        """The labelling that a stored run was given, whatever the settings say now."""
        return Labelling(
            run["api"],
            run["spec_id"] and self._stored_spec(run["spec_id"]),
            tuple(run["base_paths"]),
            FaultRules.from_json(run["own_rules"]),
            FaultRules.from_json(run["manifest_rules"]),
            run["signature_rules"],
            tuple(run["application_code"] or ()),
            bool(run["ignore_case"]),
            _stored_filter(run),
        )

    def _completed(
        self, spec: Specification | None, earlier_id: str | None, run_folder: Path | None
    ) -> Specification | None:
        """`spec`, or else the earlier one, with any methods that the server's reflection gave."""
        earlier = earlier_id and (self._chosen.get(earlier_id) or self._stored_spec(earlier_id))
        reflected = self._reflection_in(run_folder)
        if not reflected and spec and earlier and is_reflected(earlier.document):
            reflected = earlier
        spec = spec or earlier or None
        return self._with_methods_of(spec, reflected) if reflected else spec

    def _reflection_in(self, run_folder: Path | None) -> Specification | None:
        """The methods that a run's server named. Most runs of one API have the same."""
        if not run_folder or not (path := run_folder / DESCRIPTORS).is_file():
            return None
        if not protos.has_libraries():
            warn("a run's %s is not used without the gRPC libraries. %s", path.name, protos.INSTALL)
            return None
        if (content := path.read_bytes()) not in self._reflections:
            self._reflections[content] = load_reflection(path)
        return self._reflections[content]

    def _read_stored_spec(self, spec_id: str, catalog: str = "") -> Specification:
        (row,) = self._database.records(f"from {catalog}_store.specs where spec_id = ?", [spec_id])
        return Specification.from_document(row["document"], row["source"])


def _stored_filter(run: Row) -> CodeFilter:
    return CodeFilter(tuple(run["code_include"] or ()), tuple(run["code_exclude"] or ()))


def find_specs(apis: Path, api: str) -> tuple[Path, ...]:
    """An API's OpenAPI file in a folder of APIs, and the file of its gRPC methods."""
    openapi = find_spec(apis, api)
    folders = (apis / api / "specifications", apis / api, apis)
    of_grpc = (folder / f"{api}.{suffix}" for folder in folders for suffix in _GRPC_SUFFIXES)
    return tuple(filter(None, [openapi, next(filter(Path.is_file, of_grpc), None)]))


def find_spec(apis: Path, api: str) -> Path | None:
    """The OpenAPI file of an API in a folder of APIs, such as a RESTgym checkout has."""
    if not apis.is_dir():
        raise RestmeterError(f"--apis is {apis}, which is not a folder. For one file, use --spec.")
    own = apis / api
    stems = (f"{api}-openapi", api, "openapi", "swagger", f"{api}-swagger")
    places = [
        *((own / inner, stems) for inner in ("specifications/standardized", "specifications", "")),
        (apis, (*stems[:2], stems[-1])),
    ]
    candidates = (
        folder / f"{stem}.{suffix}"
        for folder, names in places
        for stem in names
        for suffix in _SUFFIXES
    )
    return next(filter(Path.is_file, candidates), None)
