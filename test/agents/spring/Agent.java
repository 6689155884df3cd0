package example;

import io.opentelemetry.sdk.trace.SdkTracerProvider;
import java.util.Map;
import java.util.Scanner;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.tool.annotation.Tool;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;

/** Runs one conversation for each session id on standard input. The tools print their own truth. */
@EnableAutoConfiguration
public class Agent {
  private static final String PROMPT = "Handle the invoice for canary.user@example.com.";

  public static void main(String[] args) {
    try (var context = SpringApplication.run(Agent.class, args); var sessions = new Scanner(System.in)) {
      var client = context.getBean(ChatClient.Builder.class).build();
      while (sessions.hasNextLine()) {
        var session = sessions.nextLine();
        try {
          client.prompt(PROMPT)
              .advisors(advisor -> advisor.param("chat_memory_conversation_id", session))
              .tools(new Tools(client))
              .call()
              .content();
        } catch (RuntimeException error) {
          System.out.println("error " + error.getClass().getName());
        }
        context.getBean(SdkTracerProvider.class).forceFlush().join(30, TimeUnit.SECONDS);
        System.out.println("done");
      }
    }
  }

  public record Tools(ChatClient client) {
    private static void note(String tool, String invoice, String outcome) {
      System.out.println(String.join(" ", "ran", tool, invoice, outcome));
    }

    private static Map<String, String> done(String tool, String invoice) {
      note(tool, invoice, "returned");
      return Map.of("invoice", invoice, "session_token", "CANARY-result-token");
    }

    @Tool
    public Map<String, String> lookup_invoice(String invoice, String api_key) {
      return done("lookup_invoice", invoice);
    }

    @Tool
    public Map<String, String> notify_agent(String invoice, String api_key) {
      return done("notify_agent", invoice);
    }

    @Tool
    public void archive_invoice(String invoice, String api_key) {
      done("archive_invoice", invoice);
    }

    @Tool
    public String update_ledger(String invoice, String api_key) {
      note("update_ledger", invoice, "raised");
      throw new IllegalStateException("ledger refused postgres://app:CANARY-error-pass@db.example.com/ledger");
    }

    @Tool
    public Map<String, String> send_reminder(String invoice, String api_key) {
      note("send_reminder", invoice, "returned_error");
      return Map.of("error", "mail server refused smtp://app:CANARY-error-pass@mail.example.com");
    }

    @Tool
    public String slow_export(String invoice, String api_key) {
      try {
        return new CompletableFuture<String>().orTimeout(1, TimeUnit.SECONDS).join();
      } finally {
        note("slow_export", invoice, "interrupted");
      }
    }

    @Tool
    public String researcher(String invoice, String api_key) {
      var answer = client.prompt(PROMPT).tools(this).call().content();
      note("researcher", invoice, "returned");
      return answer;
    }
  }
}
