<!-- The jars that solr.sh runs. The test framework is the only artifact that can start Solr in Jetty. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>haywain</groupId>
  <artifactId>solr-server</artifactId>
  <version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.solr</groupId>
      <artifactId>solr-test-framework</artifactId>
      <version>9.10.1</version>
    </dependency>
  </dependencies>
</project>
