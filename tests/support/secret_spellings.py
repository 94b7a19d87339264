"""Ways in which people write secrets into source. Each holds `MARK`."""

import json

from tests.support.exports import no_code, python, sql, text_input

MARK = "Planted7"

PYTHON = [
    'password = "Planted7"',
    "db_pw: str = 'Planted7'",
    'login, passwd = "app", "Planted7"',
    'self_.api_key = r"Planted7"',
    'password = "Planted7" if flag else "Planted7"',
    'password = lookup("X") or "Planted7"',
    'password = ("Planted7"\n    "Planted7")',
    'word = "Planted7"\nconnect(user="app", password=word)',
    'word = "Planted7"\nlink = f"jdbc:mysql://db/shop?user=app&password={word}"',
    'word = "Planted7"\nlink = "Server=db;Pwd=" + word',
    'os.environ["AWS_SECRET_ACCESS_KEY"] = "Planted7"',
    'os.environ.setdefault("API_TOKEN", "Planted7")',
    'found = os.getenv("DB_PASSWORD", "Planted7")',
    'found = os.environ.get("DB_PASSWORD", default="Planted7")',
    'given = {}; given["password"] = "Planted7"',
    'given = {"user": "app", "password": "Planted7"}',
    'given = dict(clientSecret="Planted7")',
    'given = {"schema.registry.basic.auth.user.info": "id:Planted7"}',
    'heads = {"Authorization": "Bearer Planted7"}',
    'heads["Authorization"] = "Basic Planted7"',
    'reply = requests.get(link, auth=("app", "Planted7"))',
    'reply = requests.get(link, auth=HTTPBasicAuth("app", "Planted7"))',
    'def first(password="Planted7"): pass',
    'def second(*, token: str = "Planted7"): pass',
    'def third(user, password): pass\nthird("app", "Planted7")',
    'spark.conf.set("fs.azure.account.key.store.dfs.example", "Planted7")',
    'spark.conf.set(f"fs.azure.account.key.{store}.dfs.example", "Planted7")',
    'spark.conf.set("fs.azure.account.key." + store + ".dfs.example", "Planted7")',
    'sc._jsc.hadoopConfiguration().set("fs.s3a.secret.key", "Planted7")',
    'made = SparkSession.builder.config("spark.hadoop.fs.s3a.secret.key", "Planted7")',
    'reader = spark.read.option("password", "Planted7")',
    'dbutils.widgets.text("password", "Planted7")',
    """jaas_text = 'PlainLoginModule required username="app" password="Planted7";'""",
    """line = f'PlainLoginModule required username="{who}" password = "Planted7";'""",
    'line = "PlainLoginModule required username=\\"app\\" password=\\"Planted7\\";"',
    'link = "jdbc:sqlserver://db.example;user=app;password=a*b&Planted7"',
    'link = "jdbc:oracle:thin:app/Planted7@db.example:1521/shop"',
    'link = "postgresql://app:P@Planted7@db.example/shop"',
    'link = "redis://:Planted7@db.example/0"',
    'link = "s3a://ID:a/Planted7@bucket/x"',
    'link = "https://store.example/c?sv=2020&sig=Planted7%3D"',
    'link = "Endpoint=sb://hub.example/;SharedAccessKeyName=n;SharedAccessKey=Planted7="',
    'link = "Driver={ODBC};UID=app;PWD={Planted7};"',
    'link = "hxtp_Planted70123456789abcdef"',
    'document = """\nuser: app\npassword: Planted7\n"""',
    """document = '{"password": "Planted7"}'""",
    "statement = \"CREATE TABLE x USING JDBC OPTIONS (user 'app', password 'Planted7')\"",
    "# password: Planted7",
    'other = 1  # was token = "Planted7"',
]
UNPARSED_PYTHON = [
    'password = "Planted7" +',
    "%env API_TOKEN=Planted7",
    '!curl -H "Authorization: Bearer Planted7"',
    'if token == "Planted7"',
]

SQL = [
    "SET db.password=Planted7",
    "set `api.token` = 'Planted7;\nPlanted7'",
    "-- SET db.password=Planted7\nSET a=1",
    "/* password: Planted7 */ SET a=1",
    "COPY t FROM 's3://b/x' ACCESS_KEY_ID 'x' SECRET_ACCESS_KEY 'Planted7'",
    "COPY t FROM 's3://b/x' CREDENTIALS 'aws_access_key_id=x;aws_secret_access_key=Planted7'",
    "ALTER USER reader WITH PASSWORD 'Planted7'",
    "CREATE USER reader IDENTIFIED BY 'Planted7'",
    "CREATE SECRET (TYPE s3, KEY_ID 'k', SECRET 'Planted7')",
    "SELECT aes_decrypt(status, 'Planted7') AS x FROM erp.sales.orders",
    "SELECT * FROM csv.`s3a://ID:Planted7@bucket/x`",
    "SELECT * FROM csv.`https://store.example/c?sig=Planted7`",
    "SELECT * FROM read_files('s3a://id:Planted7@bucket/x?X-Amz-Signature=Planted7')",
    "SELECT * FROM read_kafka(`kafka.sasl.jaas.config` => 'Login a=\"' || 'Planted7' || x, subscribe => 't')",
    "SELECT * FROM cloud_files('/in', 'csv', map('awsSecretKey', 'Planted7', 'header', 'true'))",
    "CREATE TABLE t USING JDBC OPTIONS (password 'Planted7') TBLPROPERTIES ('api_key' = 'Planted7')",
    "SELECT FROM WHERE ( password = 'Planted7'",
    "SELECT 1 WHERE password = 'Planted7",
]


def plant_everywhere(company):
    """Every spelling in a Hex project, and in a pipeline's Python, notebook and SQL."""
    company.project(
        "planted",
        *(python(f"python_{at}", source) for at, source in enumerate(PYTHON + UNPARSED_PYTHON)),
        *(sql(f"sql_{at}", source, "databricks") for at, source in enumerate(SQL)),
        sql("decrypted", f"SELECT decrypt(status, '{MARK}') AS plain FROM orders", "snowflake"),
        text_input("api_token", MARK),
        no_code("MARKDOWN", "prose", source=f"Connect to postgresql://app:{MARK}@db.example/shop."),
    )
    body = "\n".join(PYTHON).replace("\n", "\n    ")
    read = f'spark.read.csv("https://store.example/c?sig={MARK}")'
    company.write("pipelines/a.py", f"import dlt\n@dlt.table\ndef from_python():\n    {body}\n    return {read}\n")
    cells = [{"cell_type": "code", "source": source} for source in ["import dlt", *PYTHON, *UNPARSED_PYTHON]]
    company.write("pipelines/b.ipynb", json.dumps({"cells": cells, "metadata": {"kernelspec": {"language": "python"}}}))
    views = (
        f"CREATE MATERIALIZED VIEW v{at} AS {one}" if one.startswith("SELECT") else one for at, one in enumerate(SQL)
    )
    company.write("pipelines/c.sql", ";\n".join(views))
