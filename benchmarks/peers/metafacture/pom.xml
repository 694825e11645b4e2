<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>haywain</groupId>
  <artifactId>metafacture-peer</artifactId>
  <version>1</version>
  <properties><metafacture>7.0.0</metafacture></properties>
  <dependencies>
    <dependency><groupId>org.metafacture</groupId><artifactId>metafacture-biblio</artifactId><version>${metafacture}</version></dependency>
    <dependency><groupId>org.metafacture</groupId><artifactId>metafacture-io</artifactId><version>${metafacture}</version></dependency>
    <dependency><groupId>org.metafacture</groupId><artifactId>metafacture-json</artifactId><version>${metafacture}</version></dependency>
    <dependency><groupId>org.metafacture</groupId><artifactId>metafacture-xml</artifactId><version>${metafacture}</version></dependency>
  </dependencies>
</project>
