# All that the yunikorn-kubernetes connector needs, for a YuniKorn in the namespace yunikorn.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: queueadmin
  namespace: yunikorn
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: queueadmin
  namespace: yunikorn
rules:
  # A missing ConfigMap is made by server-side apply, so even `create` is limited to this one name.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [yunikorn-configs]
    verbs: [get, patch, create]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [yunikorn-defaults]
    verbs: [get]
  # Only for restarts. Whoever may patch the Deployment can run any image with the scheduler's rights.
  - apiGroups: [apps]
    resources: [deployments]
    resourceNames: [yunikorn-scheduler]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: queueadmin
  namespace: yunikorn
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: queueadmin
subjects:
  - kind: ServiceAccount
    name: queueadmin
    namespace: yunikorn
---
# Optional. Without it, the readiness of nodes is unknown and their cordons are not seen.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: queueadmin-nodes
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: queueadmin-nodes
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: queueadmin-nodes
subjects:
  - kind: ServiceAccount
    name: queueadmin
    namespace: yunikorn
