"""YuniKorn on Kubernetes: its ConfigMaps, its Deployment and its REST API."""
