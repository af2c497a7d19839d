import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.PrivilegedExceptionAction;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.net.NodeBase;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.protocolrecords.*;
import org.apache.hadoop.yarn.api.records.*;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.event.AsyncDispatcher;
import org.apache.hadoop.yarn.event.Dispatcher;
import org.apache.hadoop.yarn.event.Event;
import org.apache.hadoop.yarn.event.EventHandler;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.security.AMRMTokenIdentifier;
import org.apache.hadoop.yarn.security.YarnAuthorizationProvider;
import org.apache.hadoop.yarn.server.resourcemanager.monitor.capacity.ProportionalCapacityPreemptionPolicy;
import org.apache.hadoop.yarn.server.resourcemanager.monitor.SchedulingMonitor;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.*;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.*;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.event.RMAppAttemptRegistrationEvent;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.RMNodeImpl;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.ContainerUpdates;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.QueueMetrics;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.AbstractCSQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.*;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler;
import org.apache.hadoop.yarn.util.Records;

/**
 * Gives applications containers on a real Capacity Scheduler, until nothing moves. One JSON object per line.
 *
 * <pre>
 * start   {"config": xml, "nodes": [{"label", "memory", "vcores", "extra": {resource: amount}}], "site": {more keys}}
 * refresh {"config": xml}
 * submit  {"jobs": [{"user", "queue", "label", "master": [mb, vcores], "task": [mb, vcores], "tasks",
 *         "extra": further resources of a task, "lifetime": seconds or null}], "alone", "in_turn"}
 * preempt {"preempt": true}, which runs the preemption policy until it has killed the containers that it chose
 * victims {"victims": true}, answered with {"victims": how many containers one round of the monitor chose}
 * kill    {"killer": user}, answered with {"allowed": may that user kill the first job}
 * expire  {"expire": true}, which runs the monitor of lifetimes until it ends a job
 * ask     {"ask": [mb, vcores]}, a request of the first job's master, answered with {"refusal": text or null}
 * replay  {"replay": a workload whose tasks end}, which Replay.java describes
 * answer  {"error": text or null, "jobs": [{"state": rejected, waiting, running or killed, "tasks", "expires", "lifetime",
 *         "priority", "preempted"}]}
 * </pre>
 *
 * An answer lists all jobs since the start, or since a submit with "alone", which first ends the earlier ones. Jobs
 * arrive together, unless "in_turn". Every master asks for all its tasks at once, and no task ends. The one argument
 * is a folder that holds yarn-site.xml. The manager is initialised but never started, so it listens on no port.
 */
public final class Workload {
  private static final ObjectMapper JSON = new ObjectMapper();

  public static void main(String[] args) throws Exception {
    PrintStream out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    System.setOut(System.err);
    Path folder = Path.of(args[0]);
    Thread.currentThread().setContextClassLoader(new URLClassLoader(new URL[] {folder.toUri().toURL()}));
    Configuration defaults = new YarnConfiguration();
    defaults.size(); // Parses the default files once, for all copies.
    Configuration common = new Configuration(false);
    common.addResource("yarn-site.xml");
    common.size();

    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    Manager manager = null;
    for (String line; (line = in.readLine()) != null;) {
      JsonNode request = JSON.readTree(line);
      ObjectNode answer = JSON.createObjectNode().putNull("error");
      if (request.has("config")) {
        Files.writeString(folder.resolve("capacity-scheduler.xml"), request.get("config").asText());
      }
      try {
        if (request.has("nodes")) {
          if (manager != null) {
            manager.discard();
          }
          manager = new Manager();
          // By the file, since keys that are set in code would outrank capacity-scheduler.xml, and be lost at a refresh.
          Configuration site = new Configuration(common);
          request.path("site").fields().forEachRemaining(key -> site.set(key.getKey(), key.getValue().asText()));
          try (var file = Files.newOutputStream(folder.resolve("yarn-site.xml"))) {
            site.writeXml(file);
          }
          manager.begin(defaults, request.get("nodes"));
        } else if (request.has("victims")) {
          answer.put("victims", manager.victims());
        } else if (request.has("replay")) {
          answer.set("applications", new Replay(manager).run(request.get("replay")));
        } else if (request.has("killer")) {
          answer.put("allowed", manager.mayKill(request.get("killer").asText()));
        } else if (request.has("ask")) {
          answer.put("refusal", manager.refusal(request.get("ask")));
        } else {
          manager.take(request);
        }
        manager.settle();
        manager.describe(answer.putArray("jobs"));
      } catch (Exception e) {
        answer.put("error", e.toString());
      }
      out.println(JSON.writeValueAsString(answer));
    }
    System.exit(0);
  }

  private static Resource with(Resource size, JsonNode extra) {
    extra.fields().forEachRemaining(each -> size.setResourceValue(each.getKey(), each.getValue().asLong()));
    return size;
  }

  static final class Job {
    final JsonNode given;
    final ApplicationAttemptId attempt;
    String state = "waiting";
    int tasks;

    Job(JsonNode given, ApplicationId id) {
      this.given = given;
      attempt = ApplicationAttemptId.newInstance(id, 1);
    }

    Resource size(String name) {
      return Resource.newInstance(given.get(name).get(0).asLong(), given.get(name).get(1).asInt());
    }
  }

  /** A ResourceManager whose events are handled on the calling thread. */
  static final class Manager extends DisklessManager {
    private final BlockingQueue<Event<?>> events = new LinkedBlockingQueue<>();
    final Map<ApplicationId, Job> jobs = new LinkedHashMap<>();
    private final List<RMNodeImpl> nodes = new ArrayList<>();
    private int submitted;

    @Override
    protected Dispatcher createDispatcher() {
      return new AsyncDispatcher() {
        @Override
        public EventHandler<Event> getEventHandler() {
          return events::add;
        }
      };
    }

    void begin(Configuration defaults, JsonNode given) throws Exception {
      init(new YarnConfiguration(defaults));
      rmContext.getContainerTokenSecretManager().rollMasterKey();
      rmContext.getNMTokenSecretManager().rollMasterKey();
      Set<String> labels = new HashSet<>(Set.of(""));
      for (JsonNode node : given) {
        NodeId id = NodeId.newInstance("127.0.1." + (nodes.size() + 1), 1);
        String label = node.get("label").asText();
        if (labels.add(label)) {
          rmContext.getNodeLabelManager().addToCluserNodeLabels(List.of(NodeLabel.newInstance(label)));
        }
        if (!label.isEmpty()) {
          rmContext.getNodeLabelManager().addLabelsToNode(Map.of(NodeId.newInstance(id.getHost(), 0), Set.of(label)));
        }
        Resource size = with(Resource.newInstance(node.get("memory").asLong(), node.get("vcores").asInt()), node.path("extra"));
        RMNodeImpl joined = new RMNodeImpl(id, rmContext, id.getHost(), 1, 2, new NodeBase(id.getHost(), "/rack"), size, "judge") {
          @Override
          public NodeState getState() {
            return NodeState.RUNNING;
          }
        };
        nodes.add(joined);
        rmContext.getRMNodes().put(id, joined);
        scheduler.handle(new NodeAddedSchedulerEvent(joined));
        drain();
      }
    }

    void take(JsonNode request) throws Exception {
      if (request.has("config")) {
        refresh();
      }
      if (request.has("preempt")) {
        preempt();
      }
      if (request.has("expire")) {
        expire();
      }
      if (request.path("alone").asBoolean()) {
        endAll();
      }
      for (JsonNode given : request.path("jobs")) {
        submit(given);
        if (request.path("in_turn").asBoolean()) {
          settle();
        }
      }
    }

    private void preempt() {
      long[] now = {0};
      var policy = new ProportionalCapacityPreemptionPolicy(rmContext, (CapacityScheduler) scheduler, () -> now[0]);
      for (; now[0] <= 60_000; now[0] += 60_000) {
        policy.editSchedule();
        drain();
      }
    }

    private void expire() throws InterruptedException {
      rmContext.getRMAppLifetimeMonitor().start();
      RMAppEvent end = (RMAppEvent) events.poll(2, TimeUnit.MINUTES);
      Job job = jobs.get(end.getApplicationId());
      // The last two are the state store's replies.
      for (Event<?> event : List.<Event<?>>of(end, new RMAppAttemptEvent(job.attempt, RMAppAttemptEventType.ATTEMPT_UPDATE_SAVED),
          new RMAppEvent(end.getApplicationId(), RMAppEventType.APP_UPDATE_SAVED))) {
        events.add(event);
        drain();
      }
      job.state = rmContext.getRMApps().get(end.getApplicationId()).getState().name().toLowerCase();
    }

    /** Goes through the service that masters call, which checks a request before the scheduler sees it. */
    String refusal(JsonNode size) throws Exception {
      Job job = jobs.values().iterator().next();
      UserGroupInformation master = UserGroupInformation.createRemoteUser(job.attempt.toString());
      master.addTokenIdentifier(new AMRMTokenIdentifier(job.attempt, 0));
      ResourceRequest ask = ResourceRequest.newInstance(Priority.newInstance(2), ResourceRequest.ANY,
          Resource.newInstance(size.get(0).asLong(), size.get(1).asInt()), 1);
      return master.doAs((PrivilegedExceptionAction<String>) () -> {
        masterService.registerApplicationMaster(RegisterApplicationMasterRequest.newInstance("127.0.0.1", 0, ""));
        events.clear();
        try {
          masterService.allocate(AllocateRequest.newInstance(0, 0, List.of(ask), List.of(), null));
          return null;
        } catch (YarnException e) {
          return e.toString();
        }
      });
    }

    /** The events are dropped, so no container ends. */
    long victims() {
      SchedulingMonitor monitor = ((CapacityScheduler) scheduler).getSchedulingMonitorManager().getAvailableSchedulingMonitor();
      if (monitor != null) {
        monitor.invokePolicy();
      }
      long chosen = events.stream().filter(event -> event instanceof ContainerPreemptEvent).count();
      events.clear();
      return chosen;
    }

    boolean mayKill(String user) throws Exception {
      KillApplicationRequest request = KillApplicationRequest.newInstance(jobs.keySet().iterator().next());
      return UserGroupInformation.createRemoteUser(user).doAs((PrivilegedExceptionAction<Boolean>) () -> {
        try {
          getClientRMService().forceKillApplication(request);
          events.clear();
          return true;
        } catch (YarnException e) {
          return false;
        }
      });
    }

    private void endAll() {
      for (Job job : jobs.values()) {
        if (!job.state.equals("rejected")) {
          end(job);
        }
      }
      jobs.clear();
      drain();
    }

    void end(Job job) {
      scheduler.handle(new AppAttemptRemovedSchedulerEvent(job.attempt, RMAppAttemptState.FINISHED, false));
      scheduler.handle(new AppRemovedSchedulerEvent(job.attempt.getApplicationId(), RMAppState.FINISHED));
    }

    Job submit(JsonNode given) throws Exception {
      ApplicationId id = ApplicationId.newInstance(1, ++submitted);
      Job job = new Job(given, id);
      jobs.put(id, job);
      ApplicationSubmissionContext app = Records.newRecord(ApplicationSubmissionContext.class);
      app.setApplicationId(id);
      app.setQueue(given.get("queue").asText());
      app.setNodeLabelExpression(given.get("label").textValue());
      app.setResource(job.size("master"));
      if (given.hasNonNull("lifetime")) {
        app.setApplicationTimeouts(Map.of(ApplicationTimeoutType.LIFETIME, given.get("lifetime").asLong()));
      }
      if (given.hasNonNull("priority")) {
        app.setPriority(Priority.newInstance(given.get("priority").asInt()));
      }
      app.setAMContainerSpec(Records.newRecord(ContainerLaunchContext.class));
      UserGroupInformation.createRemoteUser(given.get("user").asText()).doAs((PrivilegedExceptionAction<?>) () -> {
        try {
          getClientRMService().submitApplication(SubmitApplicationRequest.newInstance(app));
          drain();
          events.add(new RMAppEvent(id, RMAppEventType.APP_NEW_SAVED)); // The state store's reply.
          drain();
        } catch (YarnException e) {
          job.state = "rejected";
        }
        return null;
      });
      return job;
    }

    /** Every node sends heartbeats until two rounds in a row change nothing. */
    void settle() {
      long before = -1;
      for (int quiet = 0; quiet < 2;) {
        if (scheduler instanceof FairScheduler fair) {
          fair.update();
        }
        heartbeats();
        jobs.values().forEach(this::advance);
        long now = scheduler instanceof CapacityScheduler capacity ? ((AbstractCSQueue) capacity.getRootQueue()).getNumContainers()
            : scheduler.getRootQueueMetrics().getAllocatedContainers();
        quiet = now == before ? quiet + 1 : 0;
        before = now;
      }
    }

    void heartbeats() {
      for (RMNodeImpl node : nodes) {
        scheduler.handle(new NodeUpdateSchedulerEvent(node));
        drain();
      }
    }

    /** Real nodes have no fixed order. It matters, since a queue's room for masters is that of the last node's label. */
    void shuffleNodes(Random random) {
      Collections.shuffle(nodes, random);
    }

    void refresh() throws Exception {
      adminService.refreshQueues();
    }

    /** Launches a master if it has got its container. */
    boolean launch(Job job) {
      if (!job.state.equals("waiting") || attemptOf(job).getAppAttemptState() != RMAppAttemptState.ALLOCATED_SAVING) {
        return false;
      }
      events.add(new RMAppAttemptEvent(job.attempt, RMAppAttemptEventType.ATTEMPT_NEW_SAVED));
      events.add(new RMAppAttemptEvent(job.attempt, RMAppAttemptEventType.LAUNCHED));
      events.add(new RMAppAttemptRegistrationEvent(job.attempt, "127.0.0.1", 0, ""));
      drain();
      job.state = "running";
      return true;
    }

    /** Lets a running master fetch its tasks. */
    private void advance(Job job) {
      List<ResourceRequest> asks = new ArrayList<>();
      if (launch(job)) {
        asks.add(ResourceRequest.newInstance(Priority.newInstance(1), ResourceRequest.ANY, with(job.size("task"), job.given.path("extra")),
            job.given.get("tasks").asInt(), true, job.given.get("label").textValue()));
      }
      if (job.state.equals("running")) {
        job.tasks += scheduler.allocate(job.attempt, asks, null, List.of(), null, null, new ContainerUpdates()).getContainers().size();
        drain();
      }
    }

    RMAppAttempt attemptOf(Job job) {
      return rmContext.getRMApps().get(job.attempt.getApplicationId()).getRMAppAttempt(job.attempt);
    }

    void drain() {
      for (Event<?> event; (event = events.poll()) != null;) {
        if (event instanceof SchedulerEvent forScheduler) {
          scheduler.handle(forScheduler);
        } else if (event instanceof RMAppEvent forApp && jobs.containsKey(forApp.getApplicationId())) {
          if (forApp.getType() == RMAppEventType.APP_REJECTED) {
            jobs.get(forApp.getApplicationId()).state = "rejected";
          } else {
            rmContext.getRMApps().get(forApp.getApplicationId()).handle(forApp);
          }
        } else if (event instanceof RMAppAttemptEvent forAttempt) {
          Job job = jobs.get(forAttempt.getApplicationAttemptId().getApplicationId());
          if (job != null) {
            attemptOf(job).handle(forAttempt);
          }
        }
      }
    }

    void describe(ArrayNode all) {
      jobs.forEach((id, job) -> {
        RMApp app = rmContext.getRMApps().get(id);
        boolean expires = app != null && !app.getApplicationTimeouts().isEmpty();
        all.addObject().put("state", job.state).put("tasks", job.tasks).put("expires", expires)
            .put("lifetime", expires ? (app.getApplicationTimeouts().get(ApplicationTimeoutType.LIFETIME) - app.getSubmitTime()) / 1000 : 0)
            .put("priority", app == null ? 0 : app.getApplicationPriority().getPriority())
            .put("preempted", app == null ? 0 : app.getRMAppMetrics().getNumNonAMContainersPreempted());
      });
    }

    /** Stops the manager and clears what Hadoop keeps in static fields. */
    void discard() {
      if (activeServices != null) {
        activeServices.stop();
      }
      stop();
      QueueMetrics.clearQueueMetrics();
      DefaultMetricsSystem.shutdown();
      YarnAuthorizationProvider.destroy();
    }
  }
}
