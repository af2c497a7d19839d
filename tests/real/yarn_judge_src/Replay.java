import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.hadoop.yarn.api.records.*;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.monitor.capacity.ProportionalCapacityPreemptionPolicy;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.ContainerUpdates;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.AbstractCSQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;

/**
 * Runs jobs to their end on the manager of Workload.java, in simulated seconds.
 *
 * <pre>
 * request {"poll": seconds or 0, "jobs": [a job as Workload.java submits it, with "id", "submitted", "priority",
 *          "killed": a time or null, and "stages": [{"task": [mb, vcores], "pause", and either "seconds": [one for each
 *          task], or "work": container-seconds and "most": containers}]],
 *          "refresh": when the "config" beside this request is loaded, or null}
 * answer  the lines of a recording
 * </pre>
 *
 * Jobs are in the order of their submission. Each node sends one heartbeat a second. A stage begins a pause after the
 * last one has ended. A stage of tasks asks for all at once, and a preempted task starts again. A stage of work is
 * elastic: it doubles its request every few seconds, and keeps its containers until the work is done.
 */
final class Replay {
  private static final int DAY = 24 * 3600;
  private static final int DOUBLING_SECONDS = 4;

  private final Workload.Manager manager;
  private final CapacityScheduler scheduler;
  private final List<Master> open = new ArrayList<>();
  private final Random random = new Random(0);
  private int now;
  private boolean stirred;

  Replay(Workload.Manager manager) {
    this.manager = manager;
    scheduler = (CapacityScheduler) manager.getResourceScheduler();
  }

  ArrayNode run(JsonNode request) throws Exception {
    boolean preempts = manager.getConfig().getBoolean(YarnConfiguration.RM_SCHEDULER_ENABLE_MONITORS, false);
    var policy = preempts ? new ProportionalCapacityPreemptionPolicy(manager.getRMContext(), scheduler, () -> now * 1000L) : null;
    JsonNode jobs = request.get("jobs");
    int poll = request.get("poll").asInt();
    ArrayNode records = JsonNodeFactory.instance.arrayNode();
    for (int next = 0; (next < jobs.size() || !open.isEmpty()) && now < DAY; now++) {
      if (now == request.path("refresh").asInt(-1)) {
        manager.refresh();
        stirred = true;
      }
      while (next < jobs.size() && jobs.get(next).get("submitted").asInt() <= now) {
        submit(jobs.get(next++), records.addObject());
      }
      new ArrayList<>(open).forEach(Master::work);
      heartbeats();
      if (policy != null && now * 1000L % policy.getMonitoringInterval() == 0) {
        try {
          policy.editSchedule();
        } catch (NullPointerException e) {
          // Hadoop throws it while a parent has no children yet, and its monitor then skips the round.
        }
        manager.drain();
        open.forEach(Master::noticePreemption);
      }
      for (Master master : open) {
        master.account(poll > 0 && now % poll == 0);
      }
    }
    manager.jobs.clear();
    return records;
  }

  private void submit(JsonNode given, ObjectNode record) throws Exception {
    for (String key : List.of("id", "user", "queue", "submitted", "label", "priority")) {
      record.set(key, given.get(key));
    }
    record.putObject("master").put("memory_mb", given.get("master").get(0).asInt()).put("vcores", given.get("master").get(1).asInt());
    record.putNull("started").putNull("finished").putArray("samples");
    Workload.Job job = manager.submit(given);
    if (job.state.equals("rejected")) {
      record.put("finished", now).put("outcome", "rejected");
    } else {
      record.put("queue", scheduler.getApplicationAttempt(job.attempt).getCSLeafQueue().getQueuePath());
      open.add(new Master(job, record));
      stirred = true;
    }
  }

  /** A round that changed nothing is not repeated until something else happens. */
  private void heartbeats() {
    if (stirred) {
      long before = containers();
      manager.shuffleNodes(random);
      manager.heartbeats();
      stirred = before != containers();
      open.forEach(Master::fetch);
    }
  }

  /** Reserved ones count too. */
  private long containers() {
    AbstractCSQueue root = (AbstractCSQueue) scheduler.getRootQueue();
    return root.getQueueResourceUsage().getAllUsed().getMemorySize() * 1_000_003 + root.getNumContainers();
  }

  /** What an application's master does. */
  private final class Master {
    final Workload.Job job;
    final ObjectNode record;
    final Map<ContainerId, int[]> running = new LinkedHashMap<>(); // The length and the end of each task.
    final Deque<Integer> lengths = new ArrayDeque<>();
    JsonNode stage;
    int number = -1;
    int begins;
    int wanted;
    long workLeft;
    long memorySeconds;
    long vcoreSeconds;
    int preempted;

    Master(Workload.Job job, ObjectNode record) {
      this.job = job;
      this.record = record;
    }

    void work() {
      if (job.given.hasNonNull("killed") && job.given.get("killed").asInt() <= now) {
        end("killed");
        return;
      }
      if (stage == null || now < begins) {
        return;
      }
      boolean elastic = stage.has("work");
      workLeft -= running.size();
      List<ContainerId> ended = running.keySet().stream().filter(id -> elastic ? workLeft <= 0 : running.get(id)[1] <= now).toList();
      ended.forEach(running::remove);
      if (now == begins) {
        ask(elastic ? 1 : lengths.size(), ended);
      } else if (elastic ? workLeft <= 0 : running.isEmpty() && wanted == 0) {
        ask(0, ended);
        nextStage();
      } else if (!ended.isEmpty()) {
        talk(List.of(), ended);
      } else if (elastic && (now - begins) % DOUBLING_SECONDS == 0 && wanted + running.size() < stage.get("most").asInt()) {
        ask(Math.min(stage.get("most").asInt(), 2 * (wanted + running.size())) - running.size(), ended);
      }
    }

    void fetch() {
      if (manager.launch(job)) {
        record.put("started", now);
        nextStage();
      } else if (wanted > 0) {
        talk(List.of(), List.of());
      }
    }

    void noticePreemption() {
      if (stage != null && scheduler.getRMContainer(manager.attemptOf(job).getMasterContainer().getId()) == null) {
        throw new IllegalStateException("a master was preempted");
      }
      List<ContainerId> lost = running.keySet().stream().filter(id -> scheduler.getRMContainer(id) == null).toList();
      lost.forEach(id -> lengths.addFirst(running.remove(id)[0]));
      if (!lost.isEmpty()) {
        preempted += lost.size();
        ask(wanted + lost.size(), List.of());
      }
    }

    void account(boolean polled) {
      memorySeconds += held(0);
      vcoreSeconds += held(1);
      if (polled) {
        boolean waits = stage == null;
        ((ArrayNode) record.get("samples")).addArray().add(now).add(held(0)).add(held(1)).add(waits ? 0 : running.size() + 1)
            .add(waits ? master(0) : wanted * task(0)).add(waits ? master(1) : wanted * task(1)).add(waits ? 1 : wanted);
      }
    }

    private long master(int resource) {
      return job.given.get("master").get(resource).asLong();
    }

    private long task(int resource) {
      return stage.get("task").get(resource).asLong();
    }

    private long held(int resource) {
      return stage == null ? 0 : master(resource) + running.size() * task(resource);
    }

    private void nextStage() {
      if (++number == job.given.get("stages").size()) {
        end("finished");
        return;
      }
      stage = job.given.get("stages").get(number);
      begins = now + stage.path("pause").asInt();
      workLeft = stage.path("work").asLong();
      lengths.clear();
      stage.path("seconds").forEach(length -> lengths.add(length.asInt()));
      if (begins == now) {
        ask(stage.has("work") ? 1 : lengths.size(), List.of());
      }
    }

    private void end(String outcome) {
      open.remove(this);
      record.put("finished", now).put("outcome", outcome).put("memory_seconds", memorySeconds)
          .put("vcore_seconds", vcoreSeconds).put("preempted_containers", preempted);
      manager.jobs.remove(job.attempt.getApplicationId());
      manager.end(job);
      manager.drain();
      stirred = true;
    }

    private void ask(int count, List<ContainerId> release) {
      wanted = count;
      Resource size = Resource.newInstance(task(0), (int) task(1));
      String label = job.given.get("label").asText();
      talk(List.of(ResourceRequest.newInstance(Priority.newInstance(number + 1), ResourceRequest.ANY, size, count, true, label)), release);
    }

    /** One call to the scheduler: ask, release, and start whatever has been granted. */
    private void talk(List<ResourceRequest> asks, List<ContainerId> release) {
      for (Container granted : scheduler.allocate(job.attempt, new ArrayList<>(asks), null, release, null, null, new ContainerUpdates()).getContainers()) {
        int length = lengths.isEmpty() ? 0 : lengths.remove();
        wanted--;
        running.put(granted.getId(), new int[] {length, now + length});
      }
      manager.drain();
      stirred |= !asks.isEmpty() || !release.isEmpty();
    }
  }
}
