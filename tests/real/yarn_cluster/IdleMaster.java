import org.apache.hadoop.yarn.client.api.AMRMClient;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/** An application master that registers, so that its application is RUNNING, and then does nothing. */
public final class IdleMaster {
  public static void main(String[] args) throws Exception {
    AMRMClient<AMRMClient.ContainerRequest> client = AMRMClient.createAMRMClient();
    client.init(new YarnConfiguration());
    client.start();
    client.registerApplicationMaster("127.0.0.1", -1, "");
    while (true) {
      client.allocate(0f);
      Thread.sleep(3000);
    }
  }
}
