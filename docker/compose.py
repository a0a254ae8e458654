"""The chores of docker-compose.yaml: `secrets`, `bucket` and `healthy COMPONENT`."""

import base64
import json
import secrets
import sys
from pathlib import Path
from urllib.request import urlopen

SECRETS = Path("/secrets")


def make_secrets() -> None:
    """Once for each installation, as the database and the bucket keep the first ones."""
    if (SECRETS / "complete").exists():
        return
    database, access_key, secret_key = secrets.token_hex(), secrets.token_hex(10), secrets.token_hex(20)
    identity = {"name": "budgetxfer", "credentials": [{"accessKey": access_key, "secretKey": secret_key}]}
    files = {
        "login.json": json.dumps({"admin": secrets.token_urlsafe(15)}) + "\n",
        "postgres-password": database,
        "database-url": f"postgresql+psycopg://airflow:{database}@postgres/airflow",
        "fernet-key": base64.urlsafe_b64encode(secrets.token_bytes(32)).decode(),
        "api-key": secrets.token_hex(),
        "jwt-secret": secrets.token_hex(64),
        "seaweedfs.json": json.dumps({"identities": [{**identity, "actions": ["Admin"]}]}),
        "aws-credentials": f"[default]\naws_access_key_id = {access_key}\naws_secret_access_key = {secret_key}",
        "complete": "",
    }
    for name, text in files.items():
        (SECRETS / name).write_text(text)


def make_bucket() -> None:
    import boto3

    client = boto3.client("s3")
    if "budgetxfer" not in [bucket["Name"] for bucket in client.list_buckets()["Buckets"]]:
        client.create_bucket(Bucket="budgetxfer")


def check_health(component: str) -> None:
    # This address answers 200 whatever it has to say, so the answer must be read.
    with urlopen("http://api-server:8080/api/v2/monitor/health", timeout=15) as response:
        status = json.load(response)[component]["status"]
    if status != "healthy":
        sys.exit(f"{component} is {status}")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["secrets"]:
            make_secrets()
        case ["bucket"]:
            make_bucket()
        case ["healthy", component]:
            check_health(component)
        case _:
            sys.exit(__doc__)
