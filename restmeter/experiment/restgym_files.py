"""What the models of RESTgym's YAML files share."""

from typing import Annotated

from pydantic import BeforeValidator, ConfigDict

from restmeter.config.validation import Model, Wants, Wording

# RESTgym reads YAML 1.1, where all these are booleans.
_BOOLEAN_WORDS = {
    **dict.fromkeys(("true", "yes", "on", "1"), True),
    **dict.fromkeys(("false", "no", "off", "0"), False),
}
YamlFlag = Annotated[
    bool,
    BeforeValidator(lambda word: _BOOLEAN_WORDS.get(str(word).lower())),
    Wants("true or false"),
]


class RestgymFile(Model):
    """The base of those models.

    Other keys may be there: they belong to RESTgym's other programs, or to a fork.
    """

    model_config = ConfigDict(extra="ignore")
    wording = Wording(not_a_table="{key} must have lines such as `name: value`. Correct it.")
