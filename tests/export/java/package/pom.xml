<?xml version="1.0" encoding="UTF-8"?>
<!-- Maven itself resolves a build extension and its dependencies, so this needs no plugin and no network. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>org.example</groupId>
  <artifactId>user</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <repositories>
    <repository>
      <id>central</id>
      <url>${project.baseUri}dist</url>
    </repository>
  </repositories>
  <pluginRepositories>
    <pluginRepository>
      <id>central</id>
      <url>${project.baseUri}dist</url>
    </pluginRepository>
  </pluginRepositories>
  <build>
    <extensions>
      <extension>
        <groupId>com.acme</groupId>
        <artifactId>opt.ional</artifactId>
        <version>0.1.0</version>
      </extension>
    </extensions>
  </build>
</project>
