# What is particular to your cluster. Edit a copy and name it in BUDGETXFER_POD_TEMPLATE.
# Budget-Xfer adds the image, the command, the GPU, the service account and the Secret.
apiVersion: v1
kind: Pod
spec:
  # nodeSelector: {nvidia.com/gpu.product: NVIDIA-A10G}
  tolerations:
    - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
  securityContext:
    fsGroup: 1000  # lets the worker's user write to the model cache
    fsGroupChangePolicy: OnRootMismatch
    seccompProfile: {type: RuntimeDefault}
  containers:
    - name: base
      resources:
        requests: {cpu: "1", memory: 8Gi}
        limits: {memory: 16Gi}
      volumeMounts:
        - {name: models, mountPath: /models}
  volumes:
    # Each pod downloads its model again. To download it once, put a ReadWriteMany claim in place of emptyDir:
    #   persistentVolumeClaim: {claimName: budgetxfer-models}
    - name: models
      emptyDir: {}
