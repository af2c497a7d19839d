import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.apache.hadoop.util.ToolRunner;
import org.apache.hadoop.yarn.client.cli.RMAdminCLI;

/** Runs Hadoop's own rmadmin once for each connection, and answers with its status and its errors. */
public class Refresher {
  public static void main(String[] arguments) throws Exception {
    try (ServerSocket server = new ServerSocket(Integer.parseInt(arguments[0]), 8, InetAddress.getLoopbackAddress())) {
      while (true) {
        try (Socket caller = server.accept()) {
          ByteArrayOutputStream errors = new ByteArrayOutputStream();
          System.setErr(new PrintStream(errors, true));
          int status = ToolRunner.run(new RMAdminCLI(), Arrays.copyOfRange(arguments, 1, arguments.length));
          caller.getOutputStream().write(((status & 255) + "\n" + errors).getBytes(StandardCharsets.UTF_8));
        } catch (java.io.IOException callerLeft) {
          continue;
        }
      }
    }
  }
}
