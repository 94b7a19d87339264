import dagster as dg
import pytest

from hexdlt.model.errors import SettingsError
from hexdlt_assets import build_definitions
from hexdlt_resources import DatabricksResource, HexResource, OpenMetadataResource, StoreResource
from tests.support import databricks_stand_in, hex_stand_in
from tests.support.deployment import Deployment, error_of
from tests.support.exports import sql
from tests.support.openmetadata.curator import Curator
from tests.support.openmetadata.stand_in import PERSON, OpenMetadataStandIn


def test_the_assets_use_the_four_resources_and_the_token_stays_a_variable(company, hex_api):
    definitions = build_definitions(company.config)
    kinds = {key: type(one) for key, one in definitions.resources.items() if isinstance(one, dg.ConfigurableResource)}
    assert kinds == {
        "hexdlt_hex": HexResource,
        "hexdlt_databricks": DatabricksResource,
        "hexdlt_openmetadata": OpenMetadataResource,
        "hexdlt_store": StoreResource,
    }
    assert definitions.resolve_assets_def(["hex", "raw_exports"]).required_resource_keys >= kinds.keys()
    assert definitions.resources["hexdlt_hex"].token.env_var_name == "HEX_API_TOKEN"


def test_a_teams_own_resources_replace_the_settings(company, hex_api, databricks_api, instance, monkeypatch):
    hex_api.edit("a", sql("q", "SELECT 1 AS one"))
    databricks_api.pipeline("gold", "/gold.sql")
    databricks_api.write("/gold.sql", "CREATE MATERIALIZED VIEW t AS SELECT 1 AS one")
    company.write("hexdlt.yaml", "hex: {folder: hex, requests_per_minute: 600000}")
    secrets = {"OUR_HEX": hex_stand_in.TOKEN, "OUR_LAKE": databricks_stand_in.TOKEN, "OUR_CATALOG": PERSON}
    for name in ("HEX_API_TOKEN", "DATABRICKS_TOKEN"):
        monkeypatch.delenv(name)
    for name, value in (secrets | {"OUR_HOST": hex_api.url}).items():
        monkeypatch.setenv(name, value)
    with OpenMetadataStandIn("2.0") as server:
        Curator(server.url, PERSON)
        deployment = Deployment(
            company,
            instance,
            hex=HexResource(url=dg.EnvVar("OUR_HOST"), token=dg.EnvVar("OUR_HEX")),
            databricks=DatabricksResource(host=databricks_api.url, token=dg.EnvVar("OUR_LAKE")),
            openmetadata=OpenMetadataResource(url=server.url, token=dg.EnvVar("OUR_CATALOG")),
            store=StoreResource(url="sqlite:///ours.db"),
        )
        deployment.settle()
    published = deployment.metadata("hex", "openmetadata", "a")
    assert published["in OpenMetadata"].value == f"{server.url}/dashboard/hex.a"
    assert published["in Hex"].value.startswith(hex_api.url)
    assert deployment.metadata("dlt", "openmetadata", "gold")["in Databricks"].value.endswith("/pipelines/gold")
    assert ((company.folder / "ours.db").exists(), (company.folder / ".hexdlt").exists()) == (True, False)
    written = b"".join(file.read_bytes() for file in company.folder.rglob("*") if file.is_file())
    assert [name for name, value in secrets.items() if value.encode() in written] == []


@pytest.mark.parametrize("field", ["url", "token"])
def test_run_config_cannot_pair_a_token_with_another_host(company, hex_api, field, monkeypatch):
    monkeypatch.setenv("OTHER_SECRET", "of-another-service")
    with hex_stand_in.HexStandIn() as other, dg.DagsterInstance.ephemeral() as instance:
        config = {"url": hex_api.url, "token": {"env": "HEX_API_TOKEN"}}
        deployment = Deployment(company, instance)
        changed = config | {field: other.url if field == "url" else {"env": "OTHER_SECRET"}}
        refused = deployment.launch("hexdlt_discovery", {"resources": {"hexdlt_hex": {"config": changed}}})
        assert f"Run config may not change {field} of hexdlt_hex" in error_of(refused)
        assert other.requests == hex_api.requests == []
        # The launchpad sends the defaults back.
        assert deployment.launch("hexdlt_discovery", {"resources": {"hexdlt_hex": {"config": config}}}).success


@pytest.mark.parametrize(
    ("resource", "cause"),
    [
        ({"hex": HexResource(token="written-out")}, "Give HexResource.token as a dagster.EnvVar"),
        ({"store": StoreResource(url="postgresql://me:written-out@db/store")}, "holds a password"),
        ({"hex": HexResource(url=dg.EnvVar("UNSET"))}, "Set UNSET"),
        ({"openmetadata": OpenMetadataResource(url="https://me:written-out@host")}, "openmetadata.url: expected"),
    ],
)
def test_a_resource_that_cannot_be_used_is_refused_when_the_location_loads(company, resource, cause):
    with pytest.raises(SettingsError, match=cause) as raised:
        build_definitions(company.config, **resource)
    assert "written-out" not in str(raised.value)
