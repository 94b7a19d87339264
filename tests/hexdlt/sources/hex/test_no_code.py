from tests.support.exports import app_layout, metric, sql


def test_an_app_filter_is_a_use_of_the_cells_that_it_reaches(company):
    names = ("shown", "excluded", "hidden", "linked")
    link = {"dataFrame": "sold", "dataFrameColumn": "status"}
    manual = [link | {"staticCellId": "excluded", "isExclude": True}, link | {"staticCellId": "linked"}]
    company.project(
        "p",
        sql("sold", "SELECT status, amount FROM erp.sales.orders", "postgres"),
        *(metric(name, "sold", "amount") for name in names),
        appLayout=app_layout("shown", "excluded"),
        sharedFilters=[{"autoLinks": [link], "manualLinks": manual}],
    )
    users = {node["name"] for node in company.trace().nodes.values() if node["uses"]}
    assert users == {"shown", "linked"}
