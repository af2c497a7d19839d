"""NodeManagers that join one of the lab's clusters and leave it again."""

from tests.real.yarn import PACKAGE, Daemon, free_addresses, wait_until

ADDRESSES = ("address", "localizer.address", "webapp.address", "collector-service.address")


class SpareNode(Daemon):
    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def join(self, manager):
        """Returns the node's id, once the ResourceManager lists it."""
        own = dict(zip(ADDRESSES, free_addresses(len(ADDRESSES)), strict=True))
        own["local-dirs"] = self.log.with_suffix("")
        options = [f"-Dyarn.nodemanager.{key}={value}" for key, value in own.items()]
        self.define([*manager._java(f"{PACKAGE}.server.nodemanager.NodeManager", "256m"), *options])
        self.start()
        port = own["address"].rpartition(":")[2]

        def listed():
            self.require_alive()
            nodes = manager._get("nodes")["nodes"]["node"]
            return next((node["id"] for node in nodes if node["id"].endswith(f":{port}")), None)

        return wait_until(listed, "the node")

    def leave(self):
        self.process.terminate()  # Unlike a killed node, it tells the ResourceManager.
        self.process.wait()
        self.stop()
