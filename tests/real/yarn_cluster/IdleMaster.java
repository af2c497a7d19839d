import java.util.HashMap;
import java.util.Map;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.client.api.AMRMClient;
import org.apache.hadoop.yarn.client.api.AMRMClient.ContainerRequest;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/**
 * An application master that registers, so that its application is RUNNING, and runs nothing in its containers.
 *
 * <p>Arguments: how many containers it asks for, the seconds for which it holds each (0 for ever), and their size as
 * NAME=AMOUNT. It finishes when it has given back the last one or, if it asks for none, after those seconds.
 */
public final class IdleMaster {
  public static void main(String[] args) throws Exception {
    int wanted = Integer.parseInt(args[0]);
    long millis = (long) (Double.parseDouble(args[1]) * 1000);
    Resource size = Resource.newInstance(1024, 1);
    for (int i = 2; i < args.length; i++) {
      String[] amount = args[i].split("=");
      size.setResourceValue(amount[0], Long.parseLong(amount[1]));
    }
    AMRMClient<ContainerRequest> client = AMRMClient.createAMRMClient();
    client.init(new YarnConfiguration());
    client.start();
    client.registerApplicationMaster("127.0.0.1", -1, "");
    // A preferred rack makes the ResourceManager list the request twice, as it does for most real jobs.
    String[] racks = {"/default-rack"};
    for (int i = 0; i < wanted; i++) {
      client.addContainerRequest(new ContainerRequest(size, null, racks, Priority.newInstance(1)));
    }
    long earliestEnd = System.currentTimeMillis() + millis;
    Map<ContainerId, Long> ends = new HashMap<>();
    while (millis == 0 || wanted > 0 || !ends.isEmpty() || System.currentTimeMillis() < earliestEnd) {
      for (Container container : client.allocate(0f).getAllocatedContainers()) {
        if (wanted == 0) {
          client.releaseAssignedContainer(container.getId());
          continue;
        }
        wanted--;
        client.removeContainerRequest(new ContainerRequest(size, null, racks, Priority.newInstance(1)));
        ends.put(container.getId(), System.currentTimeMillis() + millis);
      }
      for (ContainerId id : new HashMap<>(ends).keySet()) {
        if (millis > 0 && ends.get(id) <= System.currentTimeMillis()) {
          client.releaseAssignedContainer(id);
          ends.remove(id);
        }
      }
      Thread.sleep(millis == 0 && wanted == 0 ? 3000 : 500);
    }
    client.unregisterApplicationMaster(FinalApplicationStatus.SUCCEEDED, "", "");
    System.exit(0);
  }
}
