import java.io.File;
import java.net.InetSocketAddress;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.nodemanager.Context;
import org.apache.hadoop.yarn.server.nodemanager.LocalDirsHandlerService;
import org.apache.hadoop.yarn.server.nodemanager.NodeManager;
import org.apache.hadoop.yarn.server.nodemanager.ResourceView;
import org.apache.hadoop.yarn.server.nodemanager.webapp.WebServer;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;
import org.apache.hadoop.yarn.server.security.ApplicationACLsManager;
import org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.zookeeper.server.ZooKeeperServer;

/** A sub-cluster in one JVM: a ResourceManager and a NodeManager. Given a port, ZooKeeper too. */
public final class Together {
  public static void main(String[] args) throws Exception {
    if (args.length > 0) {
      File data = new File("zookeeper");
      ServerCnxnFactory.createFactory(new InetSocketAddress("127.0.0.1", Integer.parseInt(args[0])), 100)
          .startup(new ZooKeeperServer(data, data, 3000));
    }
    DefaultMetricsSystem.setMiniClusterMode(true);
    ResourceManager manager = new ResourceManager();
    manager.init(new YarnConfiguration());
    manager.start();

    NodeManager node = new NodeManager() {
      // A second web server in the JVM would take over the ResourceManager's REST routes.
      @Override
      protected WebServer createWebServer(
          Context context, ResourceView view, ApplicationACLsManager acls, LocalDirsHandlerService folders) {
        return new WebServer(context, view, acls, folders) {
          @Override
          protected void serviceStart() {}
        };
      }
    };
    YarnConfiguration settings = new YarnConfiguration();
    settings.setBoolean(YarnConfiguration.FEDERATION_ENABLED, false);
    node.init(settings);
    node.start();
  }
}
