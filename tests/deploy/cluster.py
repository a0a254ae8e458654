"""A namespace of its own on a one-node cluster, with the shipped roles, an S3 server and a tiny model."""

import base64
import json
import re
import secrets

import boto3
import yaml
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from tests.deploy.commands import sh, wait_for
from tests.deploy.studies import s3_store
from tests.orchestration.home import ROOT

SHIPPED = ROOT / "docker/kubernetes"
STORE = "s3://tests/artifacts"
ACCESS_KEY = "budgetxfer-tests"
# The server and the workers share the node's network, where the tests can reach them too.
S3_SERVER = (
    "server -dir=/data -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.volumeSizeLimitMB=256 "
    "-volume.max=100 -volume.preStopSeconds=0 -s3 -s3.ip.bind={address} -s3.port=8333 -s3.port.iceberg=0"
)


class Cluster:
    def __init__(self, folder, worker_image):
        self.folder, self.image = folder, worker_image
        self.namespace, self.secret_key = f"budgetxfer-test-{secrets.token_hex(4)}", secrets.token_hex(20)
        (self.node,) = json.loads(sh("kubectl", "get", "nodes", "-o", "json"))["items"]
        self.address = next(
            item["address"] for item in self.node["status"]["addresses"] if item["type"] == "InternalIP"
        )
        self.credentials = {
            "AWS_ENDPOINT_URL": f"http://{self.address}:8333",
            "AWS_ACCESS_KEY_ID": ACCESS_KEY,
            "AWS_SECRET_ACCESS_KEY": self.secret_key,
        }
        self.store = s3_store(STORE, *self.credentials.values())

    def kubectl(self, *arguments, stdin=None):
        return sh("kubectl", "--namespace", self.namespace, *arguments, stdin=stdin)

    def create(self, kind, name, **fields):
        manifest = {"apiVersion": "v1", "kind": kind, "metadata": {"name": name}, **fields}
        self.kubectl("create", "-f", "-", stdin=json.dumps(manifest))

    def start_pod(self, name, **container):
        containers = [{"name": name, "imagePullPolicy": "IfNotPresent", **container}]
        spec = {"hostNetwork": True, "serviceAccountName": "budgetxfer-worker", "terminationGracePeriodSeconds": 1}
        self.create("Pod", name, spec={**spec, "containers": containers})

    def install(self, s3_image):
        roles = re.sub(r"(?<=: )budgetxfer(?![\w-])", self.namespace, (SHIPPED / "rbac.yaml").read_text())
        self.kubectl("apply", "-f", "-", stdin=roles)
        self.create("Secret", "budgetxfer-credentials", stringData=self.credentials)
        secret = [{"secretRef": {"name": "budgetxfer-credentials"}}]
        self.start_pod("s3", image=s3_image, args=S3_SERVER.format(address=self.address).split(), envFrom=secret)
        wait_for("the S3 server", self._make_bucket)

    def _make_bucket(self):
        endpoint, access_key, secret_key = self.credentials.values()
        session = boto3.Session(access_key, secret_key)
        client = session.client("s3", endpoint_url=endpoint, config=Config(retries={"total_max_attempts": 1}))
        try:
            return client.create_bucket(Bucket="tests")
        except BotoCoreError, ClientError:
            return None

    def workers(self):
        return json.loads(self.kubectl("get", "pods", "-l", "app.kubernetes.io/name=budgetxfer", "-o", "json"))["items"]

    def settings(self, model):
        """What Airflow needs to train the model in this folder here, with no rights but the shipped role's."""
        return self.credentials | {
            "KUBECONFIG": self._kubeconfig(),
            "BUDGETXFER_RUNNER": "kubernetes",
            "BUDGETXFER_STORE": STORE,
            "BUDGETXFER_POD_IMAGE": self.image,
            "BUDGETXFER_POD_NAMESPACE": self.namespace,
            "BUDGETXFER_POD_TEMPLATE": self._template(model),
        }

    def _kubeconfig(self):
        config = json.loads(self.kubectl("config", "view", "--minify", "--flatten", "-o", "json"))
        token = self.kubectl("create", "token", "budgetxfer-airflow", "--duration", "4h").strip()
        config["users"][0]["user"] = {"token": token}
        (self.folder / "kubeconfig").write_text(json.dumps(config))
        return self.folder / "kubeconfig"

    def _template(self, model):
        files = {path.name: base64.b64encode(path.read_bytes()).decode() for path in model.iterdir()}
        self.create("ConfigMap", name := f"model-{secrets.token_hex(4)}", binaryData=files)
        template = yaml.safe_load((SHIPPED / "pod-template.yaml").read_text())
        spec, worker = template["spec"], template["spec"]["containers"][0]
        spec["hostNetwork"] = True
        spec["volumes"].append({"name": "tiny", "configMap": {"name": name}})
        worker["volumeMounts"].append({"name": "tiny", "mountPath": str(model)})
        worker["resources"]["requests"] = {"cpu": "100m", "memory": "1Gi"}
        worker |= {"imagePullPolicy": "Never", "env": [{"name": "OMP_NUM_THREADS", "value": "1"}]}
        (self.folder / "template.yaml").write_text(yaml.safe_dump(template))
        return self.folder / "template.yaml"
