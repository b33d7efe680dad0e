"""The redactor of `record --redact`."""

import json

from restmeter.anonymize.choices import read_key, read_rules
from restmeter.anonymize.specifications import Paths, enum_values
from restmeter.config.settings import Settings
from restmeter.ingest.api_folders import find_spec
from restmeter.openapi import load_specification
from restmeter.openapi.security import secret_names
from restmeter.proxy_addons.redaction.rows import Redactor
from restmeter.proxy_addons.redaction.text import Scrubber

_REMEMBERED = 100_000  # secrets; a recording may run for weeks


def live_redactor(api: str | None) -> Redactor:
    """With the rules in `restmeter.toml`, and the specification that it names for the API."""
    settings = Settings({})
    api = api or settings.only_api
    said = settings.for_api(api)
    path = said.spec
    if not path and api and settings.apis_folder:
        path = find_spec(settings.apis_folder, api)
    spec = load_specification(path, settings.remotes.fetch) if path else None
    document = json.loads(spec.document) if spec else {}
    scrubber = Scrubber(read_rules(settings, secret_names(document)), read_key(), _REMEMBERED)
    scrubber.public.update(enum_values(document))
    return Redactor(scrubber, Paths(spec, list(said.base_paths), scrubber) if spec else None)
