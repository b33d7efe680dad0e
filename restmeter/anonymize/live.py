"""The redactor of `record --redact`."""

import json

from restmeter.anonymize.rules_and_key import read_key, read_rules
from restmeter.anonymize.specifications import PathRedactor, enum_values
from restmeter.config.settings import Settings
from restmeter.ingest.api_folders import find_spec
from restmeter.openapi import load_specification
from restmeter.openapi.security import declared_secrets
from restmeter.proxy_addons.redaction.rows import Redactor
from restmeter.proxy_addons.redaction.text import Scrubber

_MOST_REMEMBERED = 100_000  # secrets; a recording may run for weeks


def live_redactor(api: str | None) -> Redactor:
    """Build the redactor for a recording.

    It has the rules in `restmeter.toml`, and the specification that this names for the API.
    """
    settings = Settings({})
    api = api or settings.only_api
    api_settings = settings.for_api(api)
    path = api_settings.spec
    if not path and api and settings.apis_folder:
        path = find_spec(settings.apis_folder, api)
    spec = load_specification(path, settings.remotes.fetch) if path else None
    document = json.loads(spec.document) if spec else {}
    scrubber = Scrubber(
        read_rules(settings, declared_secrets(document)), read_key(), _MOST_REMEMBERED
    )
    scrubber.public.update(enum_values(document))
    return Redactor(
        scrubber, PathRedactor(spec, list(api_settings.base_paths), scrubber) if spec else None
    )
