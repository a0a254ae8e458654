# kubectl apply -f docker/kubernetes/rbac.yaml
# Whoever may create pods in a namespace can read its Secrets, so keep this one for Budget-Xfer alone.
apiVersion: v1
kind: Namespace
metadata:
  name: budgetxfer
---
# The pods' identity. They never call Kubernetes, so it has no role and no token.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: budgetxfer-worker
  namespace: budgetxfer
automountServiceAccountToken: false
---
# Airflow's identity. If Airflow runs under another service account, name that one in the binding below.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: budgetxfer-airflow
  namespace: budgetxfer
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: budgetxfer-pod-launcher
  namespace: budgetxfer
rules:
  - {apiGroups: [""], resources: [pods], verbs: [create, get, list, patch, delete]}
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
  - {apiGroups: [""], resources: [events], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: budgetxfer-pod-launcher
  namespace: budgetxfer
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: budgetxfer-pod-launcher}
subjects:
  - {kind: ServiceAccount, name: budgetxfer-airflow, namespace: budgetxfer}
