"""The only code that talks to clusters. A new connector is a package here and a line in `TYPES`."""

TYPES = {
    "simulated": "queueadmin.connectors.simulated:Simulated",
    "yarn-file": "queueadmin.connectors.yarn_file.connector:YarnFile",
    "yunikorn-kubernetes": "queueadmin.connectors.yunikorn_kubernetes.connector:YuniKornKubernetes",
}
