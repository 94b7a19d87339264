"""Scenarios that ask only for `curator` also run on a real server, if OPENMETADATA_TEST_URL names one.

OPENMETADATA_TEST_TOKEN must then be an admin's token.
"""

import os

import pytest

from tests.support.openmetadata.curator import Curator
from tests.support.openmetadata.stand_in import BOT, PERSON, OpenMetadataStandIn, mode_id

REAL_URL = os.environ.get("OPENMETADATA_TEST_URL")


@pytest.fixture(params=[("1.10", PERSON), ("2.0", BOT), *([None] if REAL_URL else [])], ids=mode_id)
def place(request, monkeypatch):
    """The stand-in if it is one, the server's address, and a person's token."""
    if request.param is None:
        monkeypatch.setenv("OPENMETADATA_TOKEN", os.environ["OPENMETADATA_TEST_TOKEN"])
        yield None, REAL_URL, os.environ["OPENMETADATA_TEST_TOKEN"]
        return
    version, token = request.param
    monkeypatch.setenv("OPENMETADATA_TOKEN", token)
    with OpenMetadataStandIn(version) as server:
        yield server, server.url, PERSON


@pytest.fixture
def server(place):
    return place[0] or pytest.skip("It looks inside the stand-in")


@pytest.fixture
def curator(place, company):
    curator = Curator(*place[1:])
    company.publish_to(curator)
    return curator


@pytest.fixture
def people(curator):
    fields = [{"name": "phone", "dataType": "STRING"}, {"name": "age", "dataType": "INT"}]
    who = {"dataType": "STRUCT", "dataTypeDisplay": "struct<phone:string,age:int>", "children": fields}
    return curator.table(f"{curator.lake}.crm.raw.people", id="INT", Contact="STRING", town="STRING", who=who)


@pytest.fixture
def orders(curator):
    place = {
        "dataType": "STRUCT",
        "description": "Ours",
        "children": [{"name": "city", "dataType": "STRING", "description": "x"}],
    }
    amount = {"dataType": "DECIMAL", "precision": 12, "scale": 2, "description": "Of the table", "tags": [curator.tag]}
    return curator.table(f"{curator.snow}.erp.sales.ORDERS", ID="INT", AMOUNT=amount, TAX="INT", PLACE=place)
