"""A job as a Kubernetes pod that runs `budgetxfer work`."""

from typing import Any

from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator
from airflow.providers.cncf.kubernetes.utils.container import get_container_status
from airflow.sdk import Context
from airflow.sdk.exceptions import AirflowException
from kubernetes.client import models as k8s

from budgetxfer.orchestration.failures import BAD_INPUT, Refused
from budgetxfer.orchestration.operators import MappedJob
from budgetxfer.settings import Settings

HOUR = 3600


class WorkerPod(KubernetesPodOperator):
    """Its task id names the stage."""

    template_fields = (*KubernetesPodOperator.template_fields, "run")

    def __init__(self, *, run: str, job: MappedJob, gpus: int, secret: str, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.run, self.job, self.gpus, self.secret = run, job, gpus, secret

    def build_pod_request_obj(self, context: Context | None = None, *, dry_run: bool = False) -> k8s.V1Pod:
        self.arguments = ["work", self.task_id, self.run, *self.job["keys"]]
        # Optional, because a service account can carry the credentials instead.
        self.env_from = [k8s.V1EnvFromSource(secret_ref=k8s.V1SecretEnvSource(name=self.secret, optional=True))]
        pod: Any = super().build_pod_request_obj(context, dry_run=dry_run)
        if self.gpus:
            # Added after the template is merged, as `container_resources` would replace its memory and CPU.
            worker = pod.spec.containers[0]
            worker.resources = worker.resources or k8s.V1ResourceRequirements()
            worker.resources.limits = {**(worker.resources.limits or {}), "nvidia.com/gpu": str(self.gpus)}
        return pod

    def execute(self, context: Context) -> None:
        try:
            super().execute(context)
        except AirflowException:
            status: Any = self.remote_pod and get_container_status(self.remote_pod, self.base_container_name)
            if status and status.state.terminated and status.state.terminated.exit_code == BAD_INPUT:
                raise Refused(BAD_INPUT) from None
            raise


def pod_arguments(settings: Settings) -> dict[str, Any]:
    return {
        "map_index_template": "{{ task.job.label }}",
        "max_active_tis_per_dag": settings.max_pods,
        "image": settings.pod_image,
        "namespace": settings.pod_namespace,
        "service_account_name": settings.pod_service_account,
        "pod_template_file": settings.pod_template,
        "gpus": settings.pod_gpus,
        "secret": settings.pod_secret,
        "cmds": ["budgetxfer"],
        "labels": {"app.kubernetes.io/name": "budgetxfer"},
        # These values show in logs and in the UI, so credentials never go here.
        "env_vars": {
            "BUDGETXFER_STORE": settings.store,
            # With "cuda", a pod that was promised a GPU and sees none fails, instead of training on the CPU for days.
            "BUDGETXFER_DEVICE": "cuda" if settings.pod_gpus else "cpu",
        },
        "log_pod_spec_on_failure": False,
        "log_events_on_failure": True,
        "container_security_context": {
            "runAsNonRoot": True,
            "allowPrivilegeEscalation": False,
            "capabilities": {"drop": ["ALL"]},
        },
        # The defaults of two minutes are too short for a GPU queue, and for pulling a CUDA image.
        "schedule_timeout_seconds": round(settings.pod_queue_hours * HOUR),
        "startup_timeout_seconds": HOUR // 2,
        "startup_check_interval_seconds": 2,
        # Frees the GPU even if Airflow never comes back for the pod.
        "active_deadline_seconds": round(settings.pod_run_hours * HOUR),
        "termination_grace_period": 5,  # writes are atomic, so a stopped pod has nothing to put in order
        # Failed pods go too: one that timed out in the queue would take a GPU later.
        "on_finish_action": "delete_pod",
    }
