import org.graalvm.polyglot.Context;
import org.graalvm.polyglot.Value;

/** Runs two JavaScript functions for ever. `checksum` does three times the work of `scramble`. */
public class Script {
    static final String SOURCE = """
        const data = new Int32Array(30000).fill(3);
        function checksum() {
          let h = 0;
          for (let i = 0; i < 30000; i++) h = (h * 31 + data[i]) | 0;
          return h;
        }
        function scramble() {
          let h = 0;
          for (let i = 0; i < 10000; i++) h = (h * 33 + data[i]) | 0;
          return h;
        }
        """;

    public static void main(String[] arguments) {
        Context js = Context.create("js");
        js.eval("js", SOURCE);
        Value checksum = js.getBindings("js").getMember("checksum");
        Value scramble = js.getBindings("js").getMember("scramble");
        for (long round = 0; ; round++) {
            checksum.execute();
            scramble.execute();
            if (round == 200) System.out.println("ready");
        }
    }
}
