import org.apache.solr.embedded.JettyConfig;
import org.apache.solr.embedded.JettySolrRunner;

/** Serves the Solr home args[0] on 127.0.0.1, port args[1]. */
public class Solr {
    public static void main(String[] args) throws Exception {
        var jetty = JettyConfig.builder().setContext("/solr").setPort(Integer.parseInt(args[1])).stopAtShutdown(true);
        new JettySolrRunner(args[0], jetty.build()).start();
        Thread.currentThread().join();
    }
}
