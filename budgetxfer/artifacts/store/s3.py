"""A store under an S3 prefix. The endpoint and credentials are boto3's usual ones."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

import boto3
from botocore.config import Config
from botocore.exceptions import (
    BotoCoreError,
    ClientError,
    NoCredentialsError,
    ParamValidationError,
    PartialCredentialsError,
)

from budgetxfer.artifacts.store.base import Missing, Store
from budgetxfer.errors import InputError, WorkFailed

PART_BYTES = 64 * 2**20
# Eleven attempts back off for about a minute on average, which outlasts a server's restart.
_CONFIG = Config(
    retries={"mode": "standard", "total_max_attempts": 11}, connect_timeout=10, read_timeout=60, max_pool_connections=32
)
# Several servers answer boto3's default checksums with SignatureDoesNotMatch.
_OTHER_SERVERS = Config(request_checksum_calculation="when_required", response_checksum_validation="when_required")
_REFUSALS = {"AccessDenied", "InvalidAccessKeyId", "SignatureDoesNotMatch", "NoSuchBucket", "InvalidBucketName"}
_CONFLICT_ATTEMPTS = 5


class S3Store(Store):
    def __init__(self, address: str) -> None:
        self.bucket, _, prefix = address.removeprefix("s3://").partition("/")
        self.prefix = prefix.strip("/") + "/" if prefix.strip("/") else ""
        with self._explained(""):
            session = boto3.Session()
            self.client = session.client("s3", config=_CONFIG)
            if ".amazonaws.com" not in self.client.meta.endpoint_url:
                self.client = session.client("s3", config=_CONFIG.merge(_OTHER_SERVERS))

    def read(self, key: str, check_size: Callable[[int], None] = lambda size: None) -> bytes:
        with self._explained(key):
            response = self.client.get_object(**self._object(key))
            with closing(response["Body"]) as body:
                check_size(response["ContentLength"])
                return body.read()

    def write(self, key: str, data: bytes, *, replace: bool = False) -> None:
        condition = {} if replace else {"IfNoneMatch": "*"}
        with self._explained(key):
            for attempts_left in reversed(range(_CONFLICT_ATTEMPTS)):
                try:
                    return self._upload(self._object(key), data, condition)
                except ClientError as error:
                    if _code(error) == "PreconditionFailed":
                        return None
                    # A conflict means that another write was under way, and that one may yet fail.
                    if _code(error) != "ConditionalRequestConflict" or not attempts_left:
                        raise

    def delete(self, key: str) -> None:
        with self._explained(key):
            self.client.delete_object(**self._object(key))

    def keys(self, prefix: str) -> list[str]:
        return self._list(prefix, "Contents[].Key")

    def folders(self, prefix: str) -> list[str]:
        found = self._list(prefix, "CommonPrefixes[].Prefix", Delimiter="/")
        return sorted(folder.removeprefix(prefix).removesuffix("/") for folder in found)

    def location(self, key: str) -> str:
        return f"s3://{self.bucket}/{self.prefix}{key}"

    def _object(self, key: str) -> dict[str, str]:
        return {"Bucket": self.bucket, "Key": self.prefix + self._inside(key)}

    def _list(self, prefix: str, field: str, **options: str) -> list[str]:
        with self._explained(prefix):
            paginator = self.client.get_paginator("list_objects_v2")
            pages = paginator.paginate(Bucket=self.bucket, Prefix=self.prefix + self._inside(prefix), **options)
            return sorted(key.removeprefix(self.prefix) for key in pages.search(field) if key)

    def _upload(self, target: dict[str, str], data: bytes, condition: dict[str, str]) -> None:
        # boto3's managed transfer cannot make a multipart upload conditional.
        if len(data) <= PART_BYTES:
            self.client.put_object(**target, Body=data, **condition)
            return
        upload = {**target, "UploadId": self.client.create_multipart_upload(**target)["UploadId"]}
        try:
            parts: list[dict[str, Any]] = []
            for number, start in enumerate(range(0, len(data), PART_BYTES), 1):
                part = self.client.upload_part(**upload, PartNumber=number, Body=data[start : start + PART_BYTES])
                parts.append({"PartNumber": number, "ETag": part["ETag"]})
            self.client.complete_multipart_upload(**upload, MultipartUpload={"Parts": parts}, **condition)
        except BaseException:
            with suppress(BotoCoreError, ClientError):
                self.client.abort_multipart_upload(**upload)
            raise

    @contextmanager
    def _explained(self, key: str) -> Iterator[None]:
        where = self.location(key)
        advice = "Check the bucket's name and permissions, the AWS credentials and AWS_ENDPOINT_URL."
        try:
            yield
        except ClientError as error:
            if _code(error) == "NoSuchKey":
                raise Missing(f"There is nothing at {where}.") from None
            # The server's own message is left out because some servers echo the request's signature in it.
            failure = InputError if _code(error) in _REFUSALS else WorkFailed
            raise failure(f"S3 refused {error.operation_name} on {where}: {_code(error)}. {advice}") from None
        except (NoCredentialsError, PartialCredentialsError, ParamValidationError) as error:
            raise InputError(f"Cannot use {where}: {error}. {advice}") from None
        except BotoCoreError as error:
            raise WorkFailed(f"Cannot reach {where}: {error}. {advice}") from None


def _code(error: ClientError) -> str:
    return error.response.get("Error", {}).get("Code", "")
