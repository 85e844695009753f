"""docs/report.schema.json. Besides, support.product holds every report that a test reads to it."""

import json
import subprocess

import fastjsonschema
import pytest

from support.product import JOBDOCTOR
from support.samples import each_sample, sample
from support.schema import SCHEMA, validate


def shape(schema):
    """The schema with its references followed and its words left out. Each must have some."""
    if "$ref" in schema:
        return shape(SCHEMA["definitions"][schema["$ref"].removeprefix("#/definitions/")])
    assert schema.get("description"), schema
    result = {key: schema[key] for key in ("type", "enum", "required", "items") if key in schema}
    if "$ref" in schema.get("items", {}):
        result["items"] = shape(schema["items"])
    if "properties" in schema:
        result["properties"] = {key: shape(each) for key, each in schema["properties"].items()}
    return result


def test_it_says_what_the_record_tables_say():
    tables = subprocess.check_output([JOBDOCTOR.parent / "tests/unit/report_shape"])
    assert shape(SCHEMA) == json.loads(tables)


@each_sample
def test_saved_reports_meet_it(name):
    validate(sample(name))


@pytest.mark.parametrize(
    "change",
    [
        lambda report: report.pop("findings"),
        lambda report: report.update(verdict="fine"),
        lambda report: report["findings"][0].update(ranks=["1"]),
        lambda report: report["findings"][0]["fixes"][0].pop("confidence"),
        lambda report: report["objects"][0].update(name=None),
    ],
)
def test_a_wrong_report_does_not(change):
    report = sample("check-1")
    change(report)
    with pytest.raises(fastjsonschema.JsonSchemaValueException):
        validate(report)


def test_a_later_release_may_add_keys():
    validate({**sample("check-1"), "added_later": 1})
